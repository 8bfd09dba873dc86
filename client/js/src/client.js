// The client that apps embed: one draw per survey, saved before it is sent, within a budget.

import { backOff, Collector } from "./collector.js";
import { InvalidDesign, InvalidInput, Refused, Unreachable } from "./errors.js";
import { fileStorage } from "./file-storage.js";
import { changedDesign, Ledger, seatOf } from "./ledger.js";
import { Report } from "./report.js";
import { browserStorage, itemStorage } from "./storage.js";
import { Survey } from "./survey.js";

/** @import { Draw } from "./ledger.js" */
/** @import { ItemStorage, LedgerStorage } from "./storage.js" */
/** @import { Answers } from "./survey.js" */

/**
 * @typedef {object} ClientOptions
 * @property {number} budget The most epsilon that this device will ever give to this collector.
 * @property {LedgerStorage | ItemStorage} [storage] By default IndexedDB, or files in Node.
 * @property {string} [stateDir] In Node, the folder for those files. By default `~/.deniable`.
 * @property {number} [timeout] Seconds to wait for one request.
 * @property {number} [retries] Further tries before a report is left to wait.
 * @property {typeof fetch} [fetch]
 */

/**
 * @typedef {object} SubmitOptions
 * @property {string} [invitation]
 * @property {string} [group]
 * @property {number} [_form] Not public: the form on show, since another tab may have replaced the kept one.
 */

/**
 * What became of a submission. With "already_submitted", `report` is the earlier one.
 * @typedef {{ status: "sent" | "queued" | "already_submitted", report: Report, epsilon: number }} Receipt
 */

const LONGEST_BACKGROUND_WAIT_MS = 60_000;

export class Client {
  #collector;
  #failedRounds = 0;
  /** @type {any} */
  #timer;
  #retry = () => void this.flush().catch(() => {});

  /** Called after each try to send the waiting reports, in the background too. @type {(() => void) | undefined} */
  onflush;

  /** @param {string | URL} url The collector. @param {ClientOptions} options */
  constructor(url, options) {
    const { budget, stateDir, timeout = 10, retries = 3, fetch = globalThis.fetch } = options ?? {};
    if (!Number.isFinite(budget) || budget <= 0)
      throw new InvalidInput("budget must be a finite epsilon above 0");
    this.budget = budget;
    this.#collector = new Collector(url, { timeout, retries, fetch });
    const storage = options.storage ?? defaultStorage(stateDir);
    /** Not public: the survey form shares it. */
    this._ledger = new Ledger("update" in storage ? storage : itemStorage(storage), this.#collector.origin);
  }

  /**
   * The checked design: from the collector or, while offline, as this device last saw it.
   * @param {string} surveyId
   */
  async survey(surveyId) {
    const { design, newText } = await this.#fetchDesign(surveyId);
    if (newText) {
      await this._ledger.outdateForms(surveyId);
      await this._ledger.design(surveyId, newText);
    }
    return design;
  }

  /**
   * The design, and its text if this device saw another before. The first one seen is kept.
   * @param {string} surveyId @returns {Promise<{ design: Survey, newText?: string }>}
   */
  async #fetchDesign(surveyId) {
    const kept = await this._ledger.design(surveyId);
    const text = await this.#collector.call(this.#collector.surveyPath(surveyId), !kept).catch((error) => {
      if (kept && error instanceof Unreachable) return kept;
      throw error;
    });
    const design = Survey.fromJSON(text);
    if (design.id !== surveyId)
      throw new InvalidDesign(`asked for survey "${surveyId}" and got "${design.id}"`);
    if (!kept) await this._ledger.design(surveyId, text);
    return { design, newText: kept && text !== kept ? text : undefined };
  }

  /**
   * What to ask on this device. A sample of questions is drawn once and kept.
   * @param {string | Survey} survey An id, or a design to use without asking for it again.
   * @param {{ invitation?: string }} [options]
   */
  async questions(survey, { invitation } = {}) {
    const design = survey instanceof Survey ? survey : await this.survey(survey);
    const seat = design.access === "invitation" ? seatOf(invitation) : "";
    return design.questionsOn(await this._ledger.formToAsk(design, seat));
  }

  /**
   * Randomize the answers, save the report and send it. A repeat sends that same report or nothing.
   * @param {string | Survey} survey @param {Answers} answers
   * @param {SubmitOptions} [options] @returns {Promise<Receipt>}
   */
  async submit(survey, answers, options = {}) {
    const seat = seatOf(options.invitation);
    const saved = await this._ledger.savedDraw(survey instanceof Survey ? survey.id : survey, seat);
    // Without an invitation, another invitee's draw must not pass for this person's.
    const { draw, isNew } =
      saved && (seat || !saved.seat)
        ? { draw: saved, isNew: false }
        : await this.#draw(survey, answers, options);
    const receipt = { report: new Report(draw.report), epsilon: draw.epsilon };
    if (draw.state !== "delivered") {
      if (!(await this.#send(draw, true))) return { status: "queued", ...receipt };
      await this.flush();
    }
    return { status: isNew ? "sent" : "already_submitted", ...receipt };
  }

  /** Send the waiting reports, and return how many arrived. */
  async flush() {
    clearTimeout(this.#timer);
    globalThis.removeEventListener?.("online", this.#retry);
    let delivered = 0;
    for (const draw of await this._ledger.waiting()) {
      try {
        if (!(await this.#send(draw, false))) break;
        delivered++;
      } catch (error) {
        if (!(error instanceof Refused)) throw error;
      }
    }
    this.onflush?.();
    return delivered;
  }

  /** How many reports wait for a connection. */
  async waiting() {
    return (await this._ledger.waiting()).length;
  }

  /** The epsilon that this device has given to this collector. */
  spent() {
    return this._ledger.spent();
  }

  /** Hand the device to a different person: a new budget and new draws. Waiting reports are kept. */
  startAfresh() {
    return this._ledger.startAfresh();
  }

  /** @param {string | Survey} survey @param {Answers} answers @param {SubmitOptions} options */
  async #draw(survey, answers, { invitation: token, group, _form }) {
    const { design, newText } =
      survey instanceof Survey ? { design: survey } : await this.#fetchDesign(survey);
    const invitation = design.access === "invitation" ? token : undefined;
    if (design.access === "invitation" && !token)
      throw new InvalidInput(`survey "${design.id}" needs an invitation`);
    const destination = {
      seat: seatOf(invitation),
      path: `${this.#collector.surveyPath(design.id)}/reports`,
      invitation,
    };
    return this._ledger.drawOnce(design, destination, this.budget, (form) => {
      // A collector could swap in a design that only some answers fit, and watch who fails.
      if (newText) throw changedDesign(design.id);
      return design.randomize(answers, { form: _form ?? form, group });
    });
  }

  /** Whether the report arrived. If not, it is tried again later. @param {Draw} draw @param {boolean} isPatient */
  async #send(draw, isPatient) {
    const { path, invitation, report } = draw;
    const headers = {
      "Content-Type": "application/json",
      ...(invitation && { "Deniable-Invitation": invitation }),
    };
    try {
      await this.#collector.call(path, isPatient, { method: "POST", headers, body: JSON.stringify(report) });
    } catch (error) {
      // A gateway's refusal has no code, and must not cost a whole backlog.
      if (error instanceof Refused && (isPatient || error.code)) {
        await this._ledger.mark(draw, { state: "refused", refusal: error.code });
        throw error;
      }
      clearTimeout(this.#timer);
      this.#timer = setTimeout(this.#retry, backOff(3 + this.#failedRounds++, LONGEST_BACKGROUND_WAIT_MS));
      // A waiting report must not keep a Node script from ending.
      this.#timer.unref?.();
      globalThis.addEventListener?.("online", this.#retry);
      return false;
    }
    this.#failedRounds = 0;
    await this._ledger.mark(draw, { state: "delivered", refusal: undefined, invitation: undefined });
    return true;
  }
}

/** @param {string | undefined} stateDir */
function defaultStorage(stateDir) {
  if (!stateDir && ("indexedDB" in globalThis || "document" in globalThis)) return browserStorage();
  if (globalThis.process?.getBuiltinModule !== undefined) return fileStorage(stateDir);
  throw new InvalidInput(
    "pass a storage: there is neither IndexedDB nor Node 20.16 or later to keep the ledger",
  );
}
