// What a device remembers of one collector: its draws, which add up to its spending, and its forms.
// True answers never come here.

import { sum } from "./design.js";
import { BudgetExceeded, DeniableError, InvalidDesign, InvalidInput } from "./errors.js";
import { EPSILON_TOLERANCE } from "./survey.js";

/** @import { Report } from "./report.js" */
/** @import { LedgerStorage } from "./storage.js" */
/** @import { Survey } from "./survey.js" */

/**
 * A saved report, and where it goes. A seat is an invitation's hash, or "" on an open link.
 * @typedef {object} Draw
 * @property {string} survey
 * @property {string} seat
 * @property {string} path
 * @property {string} [invitation] Dropped on delivery.
 * @property {ReturnType<Report["toJSON"]>} report
 * @property {number} epsilon
 * @property {"waiting" | "delivered" | "refused"} state
 * @property {string} [refusal] The collector's error code.
 * @property {boolean} isOwn False once the device has gone to a different person.
 */

/** @typedef {{ survey: string, seat: string, digest?: string, form: number }} KeptForm */
/** @typedef {{ format: number, draws: Draw[], forms: KeptForm[], kiosks: string[] }} LedgerState */

const LEDGER_FORMAT = 1;

/**
 * 64 bits of FNV-1a: too few to give a token back, and `crypto.subtle` is missing on plain http.
 * A collision could only deny a draw.
 * @param {string | undefined} invitation
 */
export function seatOf(invitation) {
  if (invitation == null) return "";
  if (typeof invitation !== "string" || !isInvitation(invitation)) {
    throw new InvalidInput('an invitation is the letters and digits after "#invitation=" in its link');
  }
  let hash = 0xcbf29ce484222325n;
  for (const letter of invitation)
    hash = BigInt.asUintN(64, (hash ^ BigInt(letter.charCodeAt(0))) * 0x100000001b3n);
  return hash.toString(16);
}

/** @param {string} text */
export const isInvitation = (text) => /^[\w-]{1,256}$/.test(text);

export class Ledger {
  #storage;
  #key;

  /** @param {LedgerStorage} storage @param {string} origin */
  constructor(storage, origin) {
    this.#storage = storage;
    this.#key = `deniable ${origin}`;
  }

  /** @template T @param {(state: LedgerState) => T} change @returns {Promise<T>} */
  async #transaction(change) {
    /** @type {any} */
    let result;
    const empty = JSON.stringify({ format: LEDGER_FORMAT, draws: [], forms: [], kiosks: [] });
    await this.#storage.update(this.#key, (old) => {
      const state = this.#parse(old ?? empty);
      result = change(state);
      const text = JSON.stringify(state);
      return text === (old ?? empty) ? old : text;
    });
    return result;
  }

  /** An unreadable ledger is never replaced: that would hand out a new budget. @param {string} text */
  #parse(text) {
    try {
      const state = JSON.parse(text);
      if (state.format === LEDGER_FORMAT) return /** @type {LedgerState} */ (state);
    } catch {}
    throw new DeniableError(`the ledger "${this.#key}" is damaged, or was written by a newer client`);
  }

  /**
   * The design that this device last saw, after keeping `text` if that is given.
   * @param {string} surveyId @param {string} [text]
   */
  async design(surveyId, text) {
    await this.#storage.update(`${this.#key} ${surveyId}`, (old) => (text ??= old));
    return text;
  }

  /** A digest is only the collector's word, so an unchanged one keeps no form of an old design. @param {string} surveyId */
  outdateForms(surveyId) {
    return this.#transaction(({ forms }) => {
      for (const kept of forms) if (kept.survey === surveyId) delete kept.digest;
    });
  }

  spent() {
    return this.#transaction(spentIn);
  }

  waiting() {
    return this.#transaction(({ draws }) => draws.filter(({ state }) => state === "waiting"));
  }

  /** @param {string} surveyId @param {string} seat */
  savedDraw(surveyId, seat) {
    return this.#transaction((state) => drawIn(state, surveyId, seat));
  }

  /** @param {Survey} survey @param {string} seat */
  formToAsk(survey, seat) {
    return this.#transaction((state) => {
      const kept = formIn(state, survey.id, seat);
      if (kept?.digest === survey.digest) return kept.form;
      const form = survey.drawForm();
      state.forms = state.forms.filter((other) => other.survey !== survey.id || other.seat !== seat);
      state.forms.push({ survey: survey.id, seat, digest: survey.digest, form });
      return form;
    });
  }

  /**
   * The seat's one draw, and whether this call made it. Saving and charging are one write.
   * @param {Survey} survey @param {Pick<Draw, "seat" | "path" | "invitation">} destination
   * @param {number} budget @param {(form: number | undefined) => Report} randomize
   */
  drawOnce(survey, destination, budget, randomize) {
    const { id, digest, epsilonTotal: epsilon } = survey;
    return this.#transaction((state) => {
      const saved = drawIn(state, id, destination.seat);
      if (saved) return { draw: saved, isNew: false };
      const spent = spentIn(state);
      if (passesBudget(spent, survey, budget)) {
        const [cost, left] = [epsilon, Math.max(budget - spent, 0)].map((figure) => +figure.toFixed(6));
        throw new BudgetExceeded(
          `survey "${id}" costs epsilon ${cost}, and this device has ${left} left of its budget of ${budget}`,
        );
      }
      const kept = formIn(state, id, destination.seat);
      if (kept && kept.digest !== digest) throw changedDesign(id);
      const report = randomize(kept?.form).toJSON();
      /** @type {Draw} */
      const draw = { survey: id, ...destination, report, epsilon, state: "waiting", isOwn: true };
      state.draws.push(draw);
      return { draw, isNew: true };
    });
  }

  /** @param {Draw} sent @param {Pick<Draw, "state" | "refusal" | "invitation">} outcome */
  mark(sent, outcome) {
    return this.#transaction((state) => {
      const draw = state.draws.find(({ report }) => report.id === sent.report.id);
      if (draw && draw.state !== "delivered") Object.assign(draw, outcome);
      state.draws = state.draws.filter((other) => other.isOwn || other.state !== "delivered");
    });
  }

  /** @param {string} [surveyId] The one survey to forget, if not all. */
  startAfresh(surveyId) {
    const stays = (/** @type {Draw | KeptForm} */ { survey }) => survey !== (surveyId ?? survey);
    return this.#transaction((state) => {
      state.forms = state.forms.filter(stays);
      state.draws = state.draws
        .filter((draw) => stays(draw) || draw.state === "waiting")
        .map((draw) => (stays(draw) ? draw : { ...draw, isOwn: false }));
    });
  }

  /**
   * Whether this device is a kiosk for a survey, after switching that if `isOn` is given.
   * @param {string} surveyId @param {boolean} [isOn]
   */
  kiosk(surveyId, isOn) {
    return this.#transaction((state) => {
      isOn ??= state.kiosks.includes(surveyId);
      state.kiosks = [...state.kiosks.filter((id) => id !== surveyId), ...(isOn ? [surveyId] : [])].sort();
      return isOn;
    });
  }
}

/** @param {string} surveyId */
export const changedDesign = (surveyId) =>
  new InvalidDesign(`survey "${surveyId}" has changed since its questions were asked; ask them again`);

/** @param {number} spent @param {Survey} survey @param {number} budget */
export const passesBudget = (spent, survey, budget) =>
  spent + survey.epsilonTotal > budget + EPSILON_TOLERANCE;

/** @param {LedgerState} state */
const spentIn = ({ draws }) => +sum(draws.map((draw) => (draw.isOwn ? draw.epsilon : 0))).toFixed(12);

/**
 * An open link matches every seat, so switching a survey's access wins no second draw.
 * @param {LedgerState} state @param {string} surveyId @param {string} seat
 */
const drawIn = ({ draws }, surveyId, seat) =>
  draws.find((draw) => draw.isOwn && draw.survey === surveyId && (draw.seat === seat || !draw.seat || !seat));

/**
 * An app may have asked the questions before it had the invitation.
 * @param {LedgerState} state @param {string} surveyId @param {string} seat
 */
function formIn({ forms }, surveyId, seat) {
  const own = forms.filter(({ survey }) => survey === surveyId);
  return own.find((kept) => kept.seat === seat) ?? own.find((kept) => !kept.seat);
}
