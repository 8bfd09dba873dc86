// One survey on one page: who is answering, what they have entered, and what the ledger says.

import { isInvitation, passesBudget, seatOf } from "../ledger.js";
import { h } from "./dom.js";
import { review } from "./entries.js";
import { chooseLanguage, Words } from "./words.js";

/** @import { Client } from "../client.js" */
/** @import { Draw } from "../ledger.js" */
/** @import { Question } from "../questions.js" */
/** @import { Survey } from "../survey.js" */
/** @import { Child } from "./dom.js" */
/** @import { Entry } from "./entries.js" */

/**
 * @typedef {object} VisitOptions
 * @property {string | null} [language]
 * @property {string | null} [group]
 * @property {string | null} [invitation]
 * @property {boolean} [isHosted] The whole page is the survey, and the respondent may raise the budget.
 * @property {boolean} [isPreview]
 * @property {boolean} [isClosed]
 */

export class Visit {
  /** @type {Map<Question, Entry>} */
  entries = new Map();
  /** This device's form. */
  form = 0;
  /** @type {Question[]} The questions on that form. */
  questions = [];
  /** @type {Draw | undefined} */
  draw;
  /** Whether `draw` was made before, and not from what was entered here. */
  isRepeat = false;
  isSubmitted = false;
  isKiosk = false;
  spent = 0;
  waiting = 0;
  #seat = "";
  #budget;
  #firstWords;

  /** @param {Client} client @param {Survey} survey @param {VisitOptions} options */
  constructor(client, survey, options) {
    this.client = client;
    this.survey = survey;
    this.options = options;
    this.#budget = client.budget;
    this.words = this.#firstWords = new Words(
      survey.document,
      chooseLanguage(survey.document, options.language),
    );
    this.hidesFollowUps = Boolean(survey.document.hide_follow_ups);
    this.group = survey.groups.find((name) => name === options.group);
    const token = options.invitation ?? "";
    this.invitation = survey.access === "invitation" && isInvitation(token) ? token : undefined;
    this.lacksInvitation = survey.access === "invitation" && !this.invitation;
    this.lacksGroup = survey.groups.length > 0 && this.group === undefined;
  }

  /** Begin with empty answers. @param {boolean} isNewPerson */
  async begin(isNewPerson) {
    const { client, survey, invitation } = this;
    this.entries.clear();
    this.#seat = seatOf(invitation);
    client.budget = this.#budget;
    this.isKiosk = survey.access !== "invitation" && (await client._ledger.kiosk(survey.id));
    if (this.isKiosk) this.words = this.#firstWords;
    await this.readLedger();
    if (isNewPerson || (this.isKiosk && this.draw)) {
      // A link can load a kiosk, so that alone must not make the device forget other surveys.
      await client._ledger.startAfresh(isNewPerson ? undefined : survey.id);
      await this.readLedger();
    }
    this.isSubmitted = this.isRepeat = Boolean(this.draw);
    if (this.draw) return;
    this.form = await client._ledger.formToAsk(survey, this.#seat);
    this.questions = survey.questionsOn(this.form);
  }

  async readLedger() {
    const { client, survey } = this;
    [this.draw, this.spent, this.waiting] = await Promise.all([
      // Without its invitation, a link must not show another invitee's receipt.
      this.lacksInvitation ? undefined : client._ledger.savedDraw(survey.id, this.#seat),
      client.spent(),
      client.waiting(),
    ]);
  }

  get status() {
    const delivered = this.isRepeat ? "already_submitted" : "sent";
    return /** @type {const} */ ({ waiting: "queued", refused: "refused", delivered })[
      this.draw?.state ?? "waiting"
    ];
  }

  get isOverBudget() {
    return passesBudget(this.spent, this.survey, this.client.budget);
  }

  review() {
    return review(this.questions, this.entries, this.hidesFollowUps);
  }

  /** The questions by section, leaving out sections that this form does not touch. */
  parts() {
    return [...new Set(this.questions.map(({ section }) => section))].map((id) => ({
      section: this.survey.document.sections?.find((/** @type {any} */ section) => section.id === id),
      questions: this.questions.filter(({ section }) => section === id),
    }));
  }

  /** Embedded, the host page has the first level. @param {number} depth @param {Child} content */
  heading(depth, content) {
    const tag = /** @type {"h1"} */ (`h${depth + (this.options.isHosted ? 1 : 2)}`);
    return h(tag, { class: depth ? "heading" : "title", tabindex: -1 }, content);
  }
}
