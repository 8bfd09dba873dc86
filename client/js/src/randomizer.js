// The only code that turns true answers into a report. It knows nothing of networks, files or pages.
//
// The noise is drawn without looking at the answer, and only then shifted by it. So the random bytes
// used are the same whatever was answered, and a changed cell can never land on the true one.

import { InvalidAnswer } from "./errors.js";
import { MAXIMUM, MINIMUM, NO, NO_ANSWER, NOT_APPLICABLE, YES } from "./questions.js";

/** @import { Channel } from "./channel.js" */
/** @import { Block } from "./design.js" */
/** @import { Question } from "./questions.js" */
/** @typedef {(count: number) => Uint8Array} RandomBytes */

const DRAW_RANGE = 2 ** 48;
const ROUNDING_STEPS = 2 ** 32;

/** @type {RandomBytes} */
export const secureBytes = (count) => crypto.getRandomValues(new Uint8Array(count));

/**
 * A uniform whole number from 0 to `bound - 1`. Rejecting the top of the range avoids modulo bias.
 * @param {number} bound @param {RandomBytes} randomBytes
 */
export function below(bound, randomBytes) {
  while (true) {
    const draw = randomBytes(6).reduce((whole, byte) => whole * 256 + byte, 0);
    if (draw < DRAW_RANGE - (DRAW_RANGE % bound)) return draw % bound;
  }
}

/**
 * The cells to report, in rising order, so that their order says nothing of the truth.
 * @param {Channel} channel @param {number} truth @param {RandomBytes} randomBytes
 */
export function randomizeCell({ size, picks, keepWeight, otherWeight, totalWeight }, truth, randomBytes) {
  const pastKeeping = below(totalWeight, randomBytes) - keepWeight;
  if (picks === 1) {
    const offset = pastKeeping < 0 ? 0 : 1 + Math.floor(pastKeeping / otherWeight);
    return [(truth + offset) % size];
  }
  const offsets = Array.from({ length: size - 1 }, (_, place) => place + 1);
  for (let place = 0; place < picks; place++) {
    const other = place + below(offsets.length - place, randomBytes);
    [offsets[place], offsets[other]] = [offsets[other], offsets[place]];
  }
  if (pastKeeping < 0) offsets[0] = 0;
  return offsets
    .slice(0, picks)
    .map((offset) => (truth + offset) % size)
    .sort((a, b) => a - b);
}

/**
 * The cells to report for each block. Every answer is checked before any noise is drawn.
 * @param {Question[]} questions @param {Block[]} blocks
 * @param {Map<string, unknown>} answers @param {RandomBytes} randomBytes
 */
export function randomizeAnswers(questions, blocks, answers, randomBytes) {
  const values = new Map();
  for (const question of questions) {
    // Drawn for every number, answered or not, to keep the draws apart from the answers.
    const rounding = question.isRoundedNumber ? below(ROUNDING_STEPS, randomBytes) : 0;
    addTrueValues(values, question, answers.get(question.id), rounding);
  }
  return blocks.map(({ variables, cells, channel }) => {
    const truth = cells.findIndex((cell) =>
      variables.every(({ id }, place) => values.get(id) === cell[place]),
    );
    return randomizeCell(channel, truth, randomBytes);
  });
}

/** @param {Question} question @param {Map<string, string | undefined>} values */
export const applies = (question, values) =>
  [...question.appliesIf].every(([gate, allowed]) => allowed.some((value) => value === values.get(gate)));

/** @param {Map<string, string>} values @param {Question} question @param {any} answer */
export function addTrueValues(values, question, answer, rounding = 0) {
  const omitted = [undefined, null, NO_ANSWER, NOT_APPLICABLE].includes(answer);
  const given = omitted ? [] : readAnswer(question, answer, rounding);
  const isAsked = applies(question, values);
  if (isAsked && omitted && !question.optional) {
    throw new InvalidAnswer(`question "${question.id}" needs an answer`);
  }
  question.variables.forEach(({ id }, place) => {
    values.set(id, isAsked ? (given[place] ?? NO_ANSWER) : NOT_APPLICABLE);
  });
}

/** @param {Question} question @param {unknown} answer @param {number} rounding @returns {string[]} */
function readAnswer({ id, type, choices, edges }, answer, rounding) {
  const ids = [...choices.keys()];
  // Messages never repeat the answer: apps log their errors.
  const takes = (/** @type {string} */ what) => new InvalidAnswer(`question "${id}" takes ${what}`);
  if (type === "number") {
    const [low, high] = [edges[0], edges[edges.length - 1]];
    if (typeof answer !== "number" || !(low <= answer && answer <= high)) {
      throw takes(`a number from ${low} to ${high}`);
    }
    if (ids.length) return [ids[edges.slice(1, -1).filter((edge) => edge <= answer).length]];
    return [rounding < ((answer - low) / (high - low)) * ROUNDING_STEPS ? MAXIMUM : MINIMUM];
  }
  if (type === "multi_choice") {
    const ticked = (Array.isArray(answer) || answer instanceof Set) && [...answer].map(choiceId);
    if (!ticked || !ticked.every((option) => choices.has(option))) {
      throw takes(`a list of any of: ${ids.join(", ")}`);
    }
    return ids.map((option) => (ticked.includes(option) ? YES : NO));
  }
  if (type === "yes_no") {
    if (answer === true || answer === YES) return [YES];
    if (answer === false || answer === NO) return [NO];
    throw takes('"yes", "no", true or false');
  }
  if (!choices.has(choiceId(answer))) throw takes(`one of: ${ids.join(", ")}`);
  return [choiceId(answer)];
}

/** @param {any} answer */
const choiceId = (answer) => (Number.isInteger(answer) ? String(answer) : answer);
