// The screens of a survey, from consent to receipt.

import { BudgetExceeded } from "../errors.js";
import { button, fill, h, note } from "./dom.js";
import { explanation } from "./explanation.js";
import { failureNotice } from "./failure.js";
import { shownEpsilon } from "./odds.js";
import { questionScreen } from "./question-screen.js";
import { receipt } from "./receipt.js";
import { SharedDevice } from "./shared-device.js";
import { languageMenu } from "./words.js";

/** @import { Question } from "../questions.js" */
/** @import { Child } from "./dom.js" */
/** @import { Entry } from "./entries.js" */
/** @import { Visit } from "./visit.js" */

const WELCOME = -1;

export class SurveyForm {
  #root;
  #visit;
  /** The section on show. */
  #step = WELCOME;
  /** @type {unknown} Why the last Submit saved no report. */
  #failure;
  /** @type {(() => void) | undefined} */
  #refreshReceipt;
  /** @type {[Question, Entry][]} What was entered, until the report is known to be saved. */
  #entered = [];
  #device;

  /** @param {HTMLElement} root @param {Visit} visit */
  constructor(root, visit) {
    this.#root = root;
    this.#visit = visit;
    this.#device = new SharedDevice(visit, (isNewPerson) => this.#restart(isNewPerson));
  }

  /** @param {AbortSignal} signal Ends this form. */
  async open(signal) {
    const { client, survey, entries, invitation } = this.#visit;
    await this.#begin(false);
    if (signal.aborted) return;
    const forget = () => {
      this.#device.stopWatching();
      entries.clear();
      this.#entered = [];
      this.#step = WELCOME;
      this.#render();
    };
    addEventListener("pagehide", forget, { signal });
    signal.addEventListener("abort", forget);
    this.#device.watch(this.#root, signal);
    this.#render();
    client.onflush = () => this.#refresh();
    // The cause of a refusal may have passed. This sends the saved report, and its outcome is on the receipt.
    if (this.#visit.draw?.state === "refused")
      await client.submit(survey, {}, { invitation }).catch(() => {});
    await client.flush();
  }

  /** @param {boolean} isNewPerson */
  async #begin(isNewPerson) {
    await this.#visit.begin(isNewPerson);
    this.#entered = [];
    this.#step = WELCOME;
    this.#failure = undefined;
  }

  /** @param {boolean} isNewPerson */
  async #restart(isNewPerson) {
    await this.#begin(isNewPerson);
    this.#device.stopWatching();
    this.#show();
  }

  async #refresh() {
    await this.#visit.readLedger();
    this.#refreshReceipt?.();
    this.#device.refresh();
  }

  async #submit() {
    const visit = this.#visit;
    const { client, survey, entries, invitation, group, form } = visit;
    const { answers } = visit.review();
    this.#entered = [...entries];
    entries.clear();
    visit.isSubmitted = true;
    visit.isRepeat = Boolean(visit.draw);
    this.#show();
    /** @type {unknown} */
    let failure;
    try {
      await visit.readLedger();
      visit.isRepeat = Boolean(visit.draw);
      const { status } = await client.submit(survey, answers, { invitation, group, _form: form });
      if (status === "already_submitted") visit.isRepeat = true;
    } catch (error) {
      failure = error;
    }
    await this.#refresh().catch((error) => (failure ??= error));
    const entered = this.#entered.splice(0);
    // The device may have gone to the next person while the report was on its way.
    if (!visit.isSubmitted) return;
    if (visit.draw) {
      const detail = { status: visit.status };
      this.#root.dispatchEvent(new CustomEvent("deniable-submit", { bubbles: true, composed: true, detail }));
      return;
    }
    // Nothing was drawn, so the respondent gets their answers back.
    for (const [question, entry] of entered) entries.set(question, entry);
    visit.isSubmitted = false;
    this.#failure = failure instanceof BudgetExceeded ? undefined : failure;
    this.#show();
  }

  /** Go to a screen, and take the focus there. @param {number} step */
  #show(step = this.#step) {
    this.#step = step;
    this.#render();
    this.#root.scrollIntoView();
    /** @type {HTMLElement | null} */
    const heading = this.#root.querySelector(".start") ?? this.#root.querySelector(".title");
    heading?.focus({ preventScroll: true });
  }

  #render() {
    const visit = this.#visit;
    const { words, survey, options } = visit;
    const { title, support } = survey.document;
    for (const input of this.#root.querySelectorAll("input"))
      Object.assign(input, { checked: false, value: "" });
    Object.assign(options.isHosted ? document.documentElement : this.#root, {
      lang: words.language,
      dir: words.direction,
    });
    if (options.isHosted) document.title = words.text(title).textContent ?? "";
    const switched = () => {
      this.#render();
      this.#root.querySelector("select")?.focus();
    };
    this.#refreshReceipt = undefined;
    fill(
      this.#root,
      options.isPreview && h("p", { class: "caution" }, words.say("preview")),
      h("div", { class: "top" }, visit.heading(0, words.text(title)), languageMenu(visit, switched)),
      this.#screen(),
      support &&
        h("div", { class: "card support" }, visit.heading(1, words.say("support")), words.prose(support)),
      this.#device.render(),
      note(words.say("translated")),
    );
  }

  /** @returns {Child} */
  #screen() {
    const visit = this.#visit;
    const { words, survey, client, options } = visit;
    if (visit.isSubmitted) return this.#receiptScreen();
    if (options.isClosed) return h("p", { class: "card" }, words.say("closed"));
    if (visit.lacksInvitation || visit.lacksGroup)
      return h("p", { class: "card" }, words.say("incomplete_link"));
    if (visit.isOverBudget) {
      const sum = visit.spent + survey.epsilonTotal;
      const accept = () => {
        client.budget = sum;
        this.#show();
      };
      return [
        h(
          "p",
          { class: "caution" },
          words.say("over_budget", { sum: shownEpsilon(sum), budget: client.budget }),
        ),
        explanation(visit),
        options.isHosted && h("p", { class: "buttons" }, button(words.say("continue"), accept, "primary")),
      ];
    }
    const { description, consent } = survey.document;
    if (this.#step !== WELCOME) return this.#questionScreen(this.#step);
    const welcome = [words.prose(description), explanation(visit)];
    if (!consent && visit.parts().length === 1) return [welcome, this.#questionScreen(0)];
    return [
      welcome,
      consent && h("div", { class: "card" }, visit.heading(1, words.say("consent")), words.prose(consent)),
      h(
        "p",
        { class: "buttons" },
        button(words.say(consent ? "agree" : "start"), () => this.#show(0), "primary"),
      ),
    ];
  }

  /** @param {number} step */
  #questionScreen(step) {
    return questionScreen(this.#visit, step, {
      isFirstScreen: this.#step === WELCOME,
      notice: Boolean(this.#failure) && failureNotice(this.#failure, this.#visit.words.language),
      show: (other) => this.#show(other),
      submit: () => this.#submit(),
    });
  }

  #receiptScreen() {
    const visit = this.#visit;
    const { element, refresh } = receipt(visit);
    const heading = visit.heading(1, visit.words.say("thanks"));
    heading.classList.add("start");
    const next = button(visit.words.say("next_person"), () => visit.draw && this.#restart(true), "primary");
    this.#refreshReceipt = refresh;
    return [heading, element, visit.isKiosk && h("p", { class: "buttons" }, next)];
  }
}
