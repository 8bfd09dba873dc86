// The screen after Submit: what became of the report, and exactly what it holds.

import { fill, h, note } from "./dom.js";
import { costs } from "./explanation.js";
import { valueLabel } from "./fields.js";

/** @import { Draw } from "../ledger.js" */
/** @import { Visit } from "./visit.js" */
/** @import { Phrase } from "./words.js" */

/** @type {Map<string | undefined, Phrase>} */
const REFUSALS = new Map([
  ["survey_closed", "refused_closed"],
  ["unknown_survey", "refused_closed"],
  ["design_mismatch", "refused_changed"],
  ["invitation_used", "refused_used"],
  ["invitation_invalid", "refused_invitation"],
]);

/** @param {Visit} visit @returns {Phrase} */
function statusOf({ draw, status, options }) {
  if (!draw) return "sending";
  if (options.isPreview) return "preview";
  return REFUSALS.get(draw.refusal) ?? status;
}

/** The screen, and a function that brings it up to date without moving the focus. @param {Visit} visit */
export function receipt(visit) {
  const { survey, words, isKiosk } = visit;
  const { closing, completion_code: code, redirect } = survey.document;
  const status = h("p", { role: "status" });
  const back = h("a", { class: "button primary", href: redirect, rel: "noreferrer" }, words.say("redirect"));
  const content = h("div");
  /** @type {Phrase} */
  let shown;
  const refresh = () => {
    const { draw } = visit;
    if (shown !== statusOf(visit)) fill(status, words.say((shown = statusOf(visit))));
    status.className = draw?.state === "delivered" ? "status" : "status caution";
    // Leaving would strand a waiting report.
    back.hidden = draw?.state === "waiting";
    if (!draw || content.firstChild) return;
    fill(
      content,
      words.prose(closing),
      code && h("p", {}, words.say("completion_code"), " ", h("strong", { class: "code", dir: "ltr" }, code)),
      h("p", {}, !isKiosk && /^https?:\/\//.test(redirect) && back),
      !isKiosk && contents(visit, draw.report),
    );
  };
  refresh();
  return { element: [status, content], refresh };
}

/** @param {Visit} visit @param {Draw["report"]} report */
function contents(visit, report) {
  const { survey, words } = visit;
  // A report drawn for an earlier design cannot be read with this one.
  const blocks = report.design === survey.digest ? survey.describe(report) : [];
  /** @type {Map<unknown, HTMLElement>} */
  const rows = new Map();
  /** @param {string[]} names @param {Map<string, string>} cell */
  const addLine = (names, cell) => {
    const variables = names.flatMap((name) => survey.variables.get(name) ?? []);
    const questions = [...new Set(variables.map(({ question }) => question))];
    const key = JSON.stringify(questions.map(({ id }) => id));
    const row =
      rows.get(key) ??
      h(
        "div",
        {},
        questions.map(({ grid, text }) => h("dt", {}, grid && [words.text(grid), " "], words.text(text))),
      );
    rows.set(key, row);
    const labels = variables.map((variable) => valueLabel(variable, cell.get(variable.id) ?? "", words));
    return row.appendChild(
      h(
        "dd",
        {},
        labels.map((label, place) => [place && " · ", label]),
      ),
    );
  };
  for (const name of survey.variables.keys()) {
    const cells = blocks.find(([cell]) => cell.has(name)) ?? [];
    const names = [...(cells[0]?.keys() ?? [])];
    if (cells.length === 1) addLine([name], cells[0]);
    else if (name === names[0])
      cells.forEach((cell, place) => addLine(names, cell).prepend(place ? words.say("or") : "", " "));
  }
  return h(
    "div",
    { class: "card" },
    visit.heading(2, words.say("receipt")),
    note(words.say("receipt_text")),
    rows.size && h("dl", {}, [...rows.values()]),
    h("p", {}, h("code", { dir: "ltr" }, JSON.stringify(report))),
    note(costs(visit)),
  );
}
