// What protects a respondent, and what does not. All of it derives from the design.

import { Channel } from "../channel.js";
import { NO, YES } from "../questions.js";
import { randomizeCell, secureBytes } from "../randomizer.js";
import { button, disclosure, fill, h, note } from "./dom.js";
import { guessOdds, oddsOf, shownEpsilon } from "./odds.js";

/** @import { Visit } from "./visit.js" */

/** @param {Visit} visit */
export function explanation(visit) {
  const { survey, words, questions, group, options } = visit;
  const worst = questions
    .map((question) => oddsOf(survey, question))
    .reduce((a, b) => (b.epsilon > a.epsilon ? b : a));
  const hidesSome = visit.hidesFollowUps && questions.some(({ appliesIf }) => appliesIf.size);
  const viewers = /** @type {const} */ ([
    "see_you",
    "see_collector",
    survey.access === "invitation" ? "see_invitation" : "see_network",
  ]);
  return h(
    "div",
    { class: "card promise" },
    visit.heading(1, words.say("promise")),
    h("p", {}, words.say("promise_text")),
    worst.phrase === "odds_yes_no"
      ? [
          crowd(worst.p, words.say("crowd_yes", { p: worst.p })),
          crowd(worst.q, words.say("crowd_no", { q: worst.q })),
        ]
      : h("p", {}, words.say("odds_guess", guessOdds(survey.epsilonPerAnswer))),
    group !== undefined && h("p", { class: "caution" }, words.say("group", { group: h("bdi", {}, group) })),
    hidesSome && h("p", { class: "caution" }, words.say("timing")),
    note(questions.length < survey.questions.length && [words.say("sampled"), " "], costs(visit)),
    disclosure(
      words.say("see"),
      h(
        "ul",
        {},
        viewers.map((phrase) => h("li", {}, words.say(phrase))),
        !options.isHosted && h("li", {}, words.say("see_host")),
        h(
          "li",
          {},
          words.say("odds_guess", guessOdds(survey.epsilonPerAnswer)),
          " ",
          words.say("odds_report", guessOdds(survey.epsilonTotal)),
        ),
      ),
    ),
    practice(visit),
  );
}

/** @param {Visit} visit */
export const costs = ({ survey, words, spent }) =>
  words.say("cost", {
    answer: shownEpsilon(survey.epsilonPerAnswer),
    total: shownEpsilon(survey.epsilonTotal),
    spent: shownEpsilon(spent),
  });

/** A caption over a bar that is `share` parts in 100 full. @param {number} share @param {Node} caption */
const crowd = (share, caption) => h("p", { class: "crowd" }, caption, gauge("bar", share));

/** @param {string} look @param {number} share */
export function gauge(look, share) {
  const element = h("span", { class: look });
  element.style.setProperty("--share", `${share}%`);
  return element;
}

/** A spinner for a harmless question, at this survey's least private odds. @param {Visit} visit */
function practice({ survey, words }) {
  const odds = guessOdds(survey.epsilonPerAnswer);
  const channel = new Channel(2, 1, Math.ceil(Math.exp(survey.epsilonPerAnswer) * 1e9), 1e9);
  const needle = h("span", { class: "needle" });
  const result = h("p", { "aria-live": "polite", class: "result" });
  const labels = /** @type {const} */ ([YES, NO]);
  let turns = 0;
  /** @param {number} truth */
  const spin = (truth) => {
    const [sent] = randomizeCell(channel, truth, secureBytes);
    const [from, span] = sent === truth ? [0, odds.p] : [odds.p, odds.q];
    needle.style.rotate = `${(turns += 2) + (from + span * (0.1 + 0.8 * Math.random())) / 100}turn`;
    const answer = words.say(labels[sent]);
    fill(
      result,
      h("strong", {}, words.say(sent === truth ? "practice_kept" : "practice_changed", { answer })),
    );
  };
  return disclosure(
    words.say("practice"),
    note(words.say("practice_text", odds)),
    h(
      "div",
      { class: "practice" },
      fill(gauge("wheel", odds.p), needle),
      h(
        "div",
        {},
        h("p", {}, words.say("practice_question")),
        h(
          "p",
          { class: "buttons" },
          labels.map((label, truth) =>
            button(words.say("spin", { answer: words.say(label) }), () => spin(truth)),
          ),
        ),
      ),
    ),
    result,
  );
}
