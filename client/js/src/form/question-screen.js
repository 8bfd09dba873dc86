// One section's questions, with the way back and the way on.

import { button, fill, h, note } from "./dom.js";
import { gauge } from "./explanation.js";
import { cards, field } from "./fields.js";

/** @import { Child } from "./dom.js" */
/** @import { Visit } from "./visit.js" */

/**
 * @param {Visit} visit @param {number} step
 * @param {{ isFirstScreen: boolean, notice: Child, show: (step: number) => void, submit: () => void }} form
 */
export function questionScreen(visit, step, { isFirstScreen, notice, show, submit }) {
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
    if (wrong) wrong.scrollIntoView();
    else if (parts[neighbour(1)]) show(neighbour(1));
    else submit();
  };
  const update = () => {
    const { hidden } = visit.review();
    for (const { question, element } of fields) element.hidden = hidden.has(question);
    fill(forward, words.say(parts[neighbour(1)] ? "next" : "submit"));
  };

  const forward = button("", advance, "primary");
  const fields = questions.map((question) => field(visit, question, update));
  update();
  const heading = section && visit.heading(1, words.text(section.title));
  if (!isFirstScreen) heading?.classList.add("start");
  const progress = words.say("progress", { part: step + 1, parts: parts.length });
  return [
    parts.length > 1 && note(progress, gauge("bar", (100 * (step + 1)) / parts.length)),
    heading,
    words.prose(section?.text),
    cards(visit, fields, section ? 2 : 1),
    notice,
    h(
      "p",
      { class: "buttons" },
      !isFirstScreen && button(words.say("back"), () => show(neighbour(-1))),
      forward,
    ),
  ];
}
