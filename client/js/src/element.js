// Defines <deniable-survey>. Served with everything that it imports as /deniable.js.

import { Client } from "./client.js";
import { fill, h } from "./form/dom.js";
import { failureNotice } from "./form/failure.js";
import { SurveyForm } from "./form/form.js";
import { addStyle } from "./form/style.js";
import { Visit } from "./form/visit.js";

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
      const invitation = token ?? new URLSearchParams(location.hash.slice(1)).get("invitation");
      try {
        if (!server || !id || !budget) throw "<deniable-survey> needs the attributes server, survey and budget";
        const client = new Client(new URL(server, location.href), { budget: Number(budget) });
        // Waiting reports go out even if this survey can no longer be shown.
        const survey = await client.survey(id).catch((error) => client.flush().then(() => Promise.reject(error)));
        const visit = new Visit(client, survey, { language, group, invitation });
        if (!signal.aborted) await new SurveyForm(root, visit, signal).open();
      } catch (error) {
        fill(root, failureNotice(error, language));
      }
    }
  }
  customElements.define("deniable-survey", DeniableSurvey);
}

// Node may import this file too, for the client alone.
if (globalThis.customElements && !customElements.get("deniable-survey")) defineElement();
