// The screens of a survey, from consent to receipt.

import { BudgetExceeded } from "../errors.js";
import { button, disclosure, fill, h, note } from "./dom.js";
import { explanation, gauge } from "./explanation.js";
import { failureNotice } from "./failure.js";
import { cards, field } from "./fields.js";
import { shownEpsilon } from "./odds.js";
import { receipt } from "./receipt.js";
import { languageName, Words } from "./words.js";

/** @import { Child } from "./dom.js" */
/** @import { Visit } from "./visit.js" */

const IDLE_WARNING_MS = 90_000;
const IDLE_RESET_MS = 30_000;
const WELCOME = -1;

export class SurveyForm {
  #root;
  #visit;
  /** The section on show. */
  #step = WELCOME;
  #isSubmitted = false;
  /** @type {unknown} Why the last Submit saved no report. */
  #failure;
  /** @type {(() => void) | undefined} */
  #refreshReceipt;
  #waitingLine = note();
  #idleLine = h("p", { role: "alert", class: "idle" });
  /** @type {any} */
  #idleTimer;

  /** @param {HTMLElement} root @param {Visit} visit @param {AbortSignal} signal Ends this form. */
  constructor(root, visit, signal) {
    this.#root = root;
    this.#visit = visit;
    const forget = () => {
      clearTimeout(this.#idleTimer);
      visit.entries.clear();
      this.#step = WELCOME;
      this.#render();
    };
    addEventListener("pagehide", forget, { signal });
    signal.addEventListener("abort", forget);
    for (const type of ["pointerdown", "keydown", "wheel", "click"]) {
      root.addEventListener(type, () => this.#watchIdleness(), { signal, passive: true });
    }
    visit.client.onflush = () => this.#refresh();
  }

  async open() {
    await this.#begin(false);
    this.#render();
    await this.#visit.client.flush();
  }

  /** @param {boolean} isNewPerson */
  async #begin(isNewPerson) {
    await this.#visit.begin(isNewPerson);
    this.#isSubmitted = this.#visit.isRepeat;
    this.#step = WELCOME;
    this.#failure = undefined;
  }

  /** @param {boolean} isNewPerson */
  async #restart(isNewPerson) {
    await this.#begin(isNewPerson);
    clearTimeout(this.#idleTimer);
    fill(this.#idleLine);
    this.#show();
  }

  /** A kiosk also forgets someone who walks away. */
  #watchIdleness() {
    clearTimeout(this.#idleTimer);
    fill(this.#idleLine);
    if (!this.#visit.isKiosk) return;
    this.#idleTimer = setTimeout(() => {
      fill(this.#idleLine, this.#visit.words.say("idle"));
      this.#idleTimer = setTimeout(() => this.#restart(this.#isSubmitted), IDLE_RESET_MS);
    }, IDLE_WARNING_MS);
  }

  async #refresh() {
    await this.#visit.readLedger();
    this.#refreshReceipt?.();
    this.#showWaiting();
  }

  #showWaiting() {
    const { words, waiting, isKiosk } = this.#visit;
    fill(this.#waitingLine, waiting && (isKiosk || !this.#isSubmitted) && words.say("waiting", { count: waiting }));
  }

  async #submit() {
    const visit = this.#visit;
    const { client, survey, entries, invitation, group } = visit;
    const { answers } = visit.review();
    const entered = [...entries];
    entries.clear();
    this.#isSubmitted = true;
    this.#failure = undefined;
    visit.isRepeat = Boolean(visit.draw);
    this.#show();
    /** @type {unknown} */
    let failure;
    try {
      await visit.readLedger();
      visit.isRepeat = Boolean(visit.draw);
      const { status } = await client.submit(survey, answers, { invitation, group });
      visit.isRepeat ||= status === "already_submitted";
    } catch (error) {
      failure = error;
    }
    await this.#refresh().catch(() => {});
    if (visit.draw) {
      this.#root.dispatchEvent(new CustomEvent("deniable-submit", { bubbles: true, composed: true, detail: { status: visit.status } }));
      return;
    }
    // Nothing was drawn, so the respondent gets their answers back.
    for (const [question, entry] of entered) entries.set(question, entry);
    this.#isSubmitted = false;
    if (!(failure instanceof BudgetExceeded)) this.#failure = failure;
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
    for (const input of this.#root.querySelectorAll("input")) Object.assign(input, { checked: false, value: "" });
    Object.assign(options.isHosted ? document.documentElement : this.#root, { lang: words.language, dir: words.direction });
    if (options.isHosted) document.title = words.text(title).textContent ?? "";
    this.#refreshReceipt = undefined;
    this.#showWaiting();
    fill(
      this.#root,
      options.isPreview && h("p", { class: "caution" }, words.say("preview")),
      h("div", { class: "top" }, visit.heading(0, words.text(title)), this.#languageMenu()),
      this.#screen(),
      support && h("div", { class: "card support" }, visit.heading(1, words.say("support")), words.prose(support)),
      h("div", { class: "foot" }, this.#waitingLine, this.#deviceMenu(), note(words.say("translated"))),
      this.#idleLine,
    );
  }

  /** @returns {Child} */
  #screen() {
    const visit = this.#visit;
    const { words, survey, client, options } = visit;
    if (this.#isSubmitted) return this.#receiptScreen();
    if (options.isClosed) return h("p", { class: "card" }, words.say("closed"));
    if (visit.lacksInvitation || visit.lacksGroup) return h("p", { class: "card" }, words.say("incomplete_link"));
    if (visit.isOverBudget) {
      const sum = visit.spent + survey.epsilonTotal;
      const accept = () => {
        client.budget = sum;
        this.#show();
      };
      return [
        h("p", { class: "caution" }, words.say("over_budget", { sum: shownEpsilon(sum), budget: client.budget })),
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
      h("p", { class: "buttons" }, button(words.say(consent ? "agree" : "start"), () => this.#show(0), "primary")),
    ];
  }

  /** @param {number} step */
  #questionScreen(step) {
    const visit = this.#visit;
    const { words } = visit;
    const parts = visit.parts();
    const { section, questions } = parts[step];
    /** The nearest section in a direction that is not wholly hidden. @param {1 | -1} direction */
    const neighbour = (direction) => {
      const { hidden } = visit.review();
      let other = step + direction;
      while (parts[other]?.questions.every((question) => hidden.has(question))) other += direction;
      return other;
    };
    const advance = () => {
      const { problems } = visit.review();
      for (const { question, showProblem } of fields) showProblem(problems.get(question));
      const wrong = fields.find(({ question }) => problems.has(question))?.element;
      wrong?.querySelector("input")?.focus({ preventScroll: true });
      if (wrong) wrong.scrollIntoView({ block: "start" });
      else if (parts[neighbour(1)]) this.#show(neighbour(1));
      else this.#submit();
    };
    const forward = button("", advance, "primary");
    const update = () => {
      const { hidden } = visit.review();
      for (const { question, element } of fields) element.hidden = hidden.has(question);
      const label = words.say(parts[neighbour(1)] ? "next" : "submit");
      if (label.textContent !== forward.textContent) fill(forward, label);
    };
    const fields = questions.map((question) => field(visit, question, update));
    update();
    const heading = section && visit.heading(1, words.text(section.title));
    if (this.#step !== WELCOME) heading?.classList.add("start");
    return [
      parts.length > 1 && note(words.say("progress", { part: step + 1, parts: parts.length }), gauge("bar", (100 * (step + 1)) / parts.length)),
      heading,
      words.prose(section?.text),
      cards(visit, fields, section ? 2 : 1),
      Boolean(this.#failure) && failureNotice(this.#failure, words.language),
      h("p", { class: "buttons" }, this.#step !== WELCOME && button(words.say("back"), () => this.#show(neighbour(-1))), forward),
    ];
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

  #languageMenu() {
    const visit = this.#visit;
    const current = visit.words.language;
    const languages = [...new Set([...(visit.survey.document.languages ?? []), current])];
    const change = () => {
      visit.words = new Words(visit.survey.document, menu.value);
      this.#render();
      this.#root.querySelector("select")?.focus();
    };
    const choices = languages.map((code) => h("option", { value: code, lang: code, selected: code === current }, languageName(code)));
    const menu = h("select", { change, autocomplete: "off", "aria-label": visit.words.say("language").textContent }, choices);
    return languages.length > 1 && menu;
  }

  /** Only these buttons start afresh. No link or attribute can. */
  #deviceMenu() {
    const { words, client, survey, isKiosk, options, spent, draw } = this.#visit;
    if (options.isPreview || options.isClosed) return undefined;
    const switchKiosk = async () => {
      await client._ledger.kiosk(survey.id, !isKiosk);
      await this.#restart(isKiosk && this.#isSubmitted);
    };
    // An invitee has a link of their own: starting afresh on this one would only draw for it again.
    const hasSeat = survey.access === "invitation";
    const offersFreshStart = !isKiosk && (hasSeat ? !this.#isSubmitted && spent > 0 : spent > 0 || draw);
    return [
      offersFreshStart && [button(words.say("different_person"), () => this.#restart(true)), note(words.say("different_text"))],
      !hasSeat && disclosure(words.say("kiosk"), note(words.say("kiosk_text")), button(words.say(isKiosk ? "kiosk_off" : "kiosk_on"), switchKiosk)),
    ];
  }
}
