// Defines <deniable-survey>. Served with everything that it imports as /deniable.js.

import { Client } from "./client.js";
import { fill, h } from "./form/dom.js";
import { failureNotice, isClosedError } from "./form/failure.js";
import { SurveyForm } from "./form/form.js";
import { addStyle } from "./form/style.js";
import { Visit } from "./form/visit.js";
import { Survey } from "./survey.js";

export * from "./index.js";

const ATTRIBUTES = ["server", "survey", "budget", "group", "invitation", "lang"];

function defineElement() {
  class DeniableSurvey extends HTMLElement {
    static observedAttributes = ATTRIBUTES;
    #shadow = this.attachShadow({ mode: "open" });
    /** @type {AbortController | undefined} */
    #current;

    connectedCallback() {
      addStyle(this.#shadow);
      this.#open();
    }

    /** @param {string} _name @param {string | null} before @param {string | null} after */
    attributeChangedCallback(_name, before, after) {
      if (this.#current && before !== after) this.#open();
    }

    disconnectedCallback() {
      this.#current?.abort();
      this.#current = undefined;
    }

    async #open() {
      this.#current?.abort();
      const { signal } = (this.#current = new AbortController());
      const root = h("div", { class: "deniable" });
      this.#shadow.replaceChildren(root);
      const [server, id, budget, group, token, language] = ATTRIBUTES.map((name) => this.getAttribute(name));
      const readToken = () => token ?? new URLSearchParams(location.hash.slice(1)).get("invitation");
      const invitation = readToken();
      // The next invitee's link loads no new page. The host's own anchors must not clear the answers.
      const reopen = () => ![null, invitation].includes(readToken()) && this.#open();
      addEventListener("hashchange", reopen, { signal });
      try {
        if (!server || !id || !budget)
          throw "<deniable-survey> needs the attributes server, survey and budget";
        const client = new Client(new URL(server, location.href), { budget: Number(budget), retries: 1 });
        let isClosed = false;
        const survey = await client.survey(id).catch(async (error) => {
          // Someone whose report was waiting must still learn what became of it.
          const kept = isClosedError(error) && (await client._ledger.design(id));
          if (!kept) throw error;
          isClosed = true;
          return Survey.fromJSON(kept);
        });
        const visit = new Visit(client, survey, { language, group, invitation, isClosed });
        await new SurveyForm(root, visit).open(signal);
      } catch (error) {
        fill(root, failureNotice(error, language));
      }
    }
  }
  customElements.define("deniable-survey", DeniableSurvey);
}

// Node may import this file too, for the client alone.
if (globalThis.customElements && !customElements.get("deniable-survey")) defineElement();
