// The collector's own survey page. Its design comes with the page, so it asks the network for nothing.

import { Client } from "../client.js";
import { memoryStorage } from "../storage.js";
import { Survey } from "../survey.js";
import { fill } from "./dom.js";
import { failureNotice } from "./failure.js";
import { SurveyForm } from "./form.js";
import { addStyle } from "./style.js";
import { Visit } from "./visit.js";

// Ten two-coin questions. The page has no app behind it, so past this it asks the respondent.
const HOSTED_BUDGET = 11;

/** @type {{ design: string, preview: boolean, closed: boolean }} */
const settings = JSON.parse(document.getElementById("settings")?.textContent ?? "");
const main = /** @type {HTMLElement} */ (document.querySelector("main"));
/** @type {AbortController | undefined} */
let currentForm;

async function openPage() {
  currentForm?.abort();
  const { signal } = (currentForm = new AbortController());
  const { design, preview, closed } = settings;
  const query = new URLSearchParams(location.search);
  const language = query.get("lang");
  const pretend = async () => new Response("{}", { headers: { "Content-Type": "application/json" } });
  try {
    const survey = Survey.fromJSON(design);
    const client = new Client(new URL(".", import.meta.url), {
      budget: HOSTED_BUDGET,
      retries: 1,
      ...(preview && { storage: memoryStorage(), fetch: pretend }),
    });
    const visit = new Visit(client, survey, {
      language,
      group: query.get("group") ?? (preview ? survey.groups[0] : null),
      invitation: preview ? "preview" : new URLSearchParams(location.hash.slice(1)).get("invitation"),
      isHosted: true,
      isPreview: preview,
      isClosed: closed,
    });
    await new SurveyForm(main, visit).open(signal);
  } catch (error) {
    fill(main, main.querySelector("h1"), failureNotice(error, language));
  }
}

addStyle(document);
main.className = "deniable";
// A second invitee's link differs only in its fragment, so it loads no new page.
addEventListener("hashchange", openPage);
openPage();
