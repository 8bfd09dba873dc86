// "I am a different person" and kiosk mode. Only these buttons start afresh: no link or attribute can.

import { button, disclosure, fill, h, note } from "./dom.js";

/** @import { Visit } from "./visit.js" */

const IDLE_WARNING_MS = 90_000;
const IDLE_RESET_MS = 30_000;

export class SharedDevice {
  #visit;
  #restart;
  #waitingLine = note();
  #freshStart = h("div");
  #idleLine = h("p", { role: "alert", class: "idle" });
  /** @type {any} */
  #idleTimer;

  /** @param {Visit} visit @param {(isNewPerson: boolean) => Promise<void>} restart */
  constructor(visit, restart) {
    this.#visit = visit;
    this.#restart = restart;
  }

  /** A kiosk also forgets someone who walks away. @param {HTMLElement} root @param {AbortSignal} signal */
  watch(root, signal) {
    const wait = () => {
      this.stopWatching();
      if (!this.#visit.isKiosk) return;
      this.#idleTimer = setTimeout(() => {
        fill(this.#idleLine, this.#visit.words.say("idle"));
        this.#idleTimer = setTimeout(() => this.#restart(false), IDLE_RESET_MS);
      }, IDLE_WARNING_MS);
    };
    for (const type of ["pointerdown", "keydown", "wheel", "click"]) {
      root.addEventListener(type, wait, { signal, passive: true });
    }
  }

  stopWatching() {
    clearTimeout(this.#idleTimer);
    fill(this.#idleLine);
  }

  render() {
    const { words, client, survey, isKiosk, options } = this.#visit;
    if (options.isPreview || options.isClosed) return undefined;
    const switchKiosk = async () => {
      await client._ledger.kiosk(survey.id, !isKiosk);
      await this.#restart(true);
    };
    fill(
      this.#freshStart,
      button(words.say("different_person"), () => this.#restart(true)),
      note(words.say("different_text")),
    );
    this.refresh();
    const kiosk = disclosure(
      words.say("kiosk"),
      note(words.say("kiosk_text")),
      button(words.say(isKiosk ? "kiosk_off" : "kiosk_on"), switchKiosk),
    );
    return [
      h(
        "div",
        { class: "foot" },
        this.#waitingLine,
        this.#freshStart,
        survey.access !== "invitation" && kiosk,
      ),
      this.#idleLine,
    ];
  }

  refresh() {
    const { words, survey, waiting, spent, draw, isKiosk, isSubmitted } = this.#visit;
    fill(this.#waitingLine, waiting && (isKiosk || !isSubmitted) && words.say("waiting", { count: waiting }));
    // The next invitee has a link of their own: starting afresh on a used one would only draw for it again.
    const isOffered = isSubmitted ? draw && survey.access !== "invitation" : spent;
    this.#freshStart.hidden = isKiosk || !isOffered;
  }
}
