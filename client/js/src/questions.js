// Questions as people see them, and the variables that carry their answers.

import { InvalidDesign } from "./errors.js";

export const YES = "yes";
export const NO = "no";
export const NO_ANSWER = "no_answer";
export const NOT_APPLICABLE = "not_applicable";
export const MINIMUM = "min";
export const MAXIMUM = "max";
const TYPES = ["yes_no", "choice", "scale", "multi_choice", "number"];
const MAX_CHOICES = 256;
const MAX_VARIABLES = 1000;

/**
 * A text in each of its languages, the survey's main language first.
 * @typedef {Record<string, string>} Translations
 */

/**
 * One answer with finitely many values: a question, or one option of a multi_choice.
 * @typedef {{ id: string, values: string[], question: Question, option?: string }} Variable
 */

/** @param {unknown} value */
export const isText = (value) => typeof value === "string";

/**
 * The text in `language`, or else in the survey's main language.
 * @param {Translations} text @param {string} [language]
 */
export const translate = (text, language = "") =>
  Object.hasOwn(text, language) ? text[language] : (Object.values(text)[0] ?? "");

export class Question {
  /** @param {any} entry One of a published design's `questions`. */
  constructor({ id, type, text, choices = [], optional, applies_if = {}, edges = [], help, grid, section }) {
    /** @type {string} */
    this.id = id;
    /** @type {"yes_no" | "choice" | "scale" | "multi_choice" | "number"} */
    this.type = type;
    /** @type {Translations} */
    this.text = text;
    /** @type {Translations | undefined} */
    this.help = help;
    /** @type {Translations | undefined} A text that consecutive scales share. */
    this.grid = grid;
    /** @type {string | undefined} */
    this.section = section;
    /** @type {Map<string, Translations>} A Map, since an object would reorder ids such as "2" and "1". */
    this.choices = new Map(choices.map((/** @type {any} */ choice) => [choice.id, choice.text]));
    this.optional = Boolean(optional);
    /** @type {Map<string, string[]>} Each gate, with the values for which this question applies. */
    this.appliesIf = new Map(Object.entries(applies_if).map(([gate, values]) => [gate, [...values]]));
    /** @type {number[]} A number's minimum, the edges between its bins if it has any, and its maximum. */
    this.edges = [...edges];
    /** Whether the answer is a number that is rounded at random to its minimum or its maximum. */
    this.isRoundedNumber = type === "number" && !this.choices.size;

    const problem = this.choices.size === choices.length ? this.#problem() : "two choices are the same";
    if (problem) throw new InvalidDesign(`question "${id}": ${problem}`);

    const ids = [...this.choices.keys()];
    const extras = [...(optional ? [NO_ANSWER] : []), ...(this.appliesIf.size ? [NOT_APPLICABLE] : [])];
    const isYesOrNo = type === "yes_no" || type === "multi_choice";
    const values = [...(isYesOrNo ? [YES, NO] : ids.length ? ids : [MINIMUM, MAXIMUM]), ...extras];
    /** @type {Variable[]} */
    this.variables =
      type === "multi_choice"
        ? ids.map((option) => ({ id: `${id}.${option}`, values, question: this, option }))
        : [{ id, values, question: this }];
  }

  #problem() {
    const { choices, edges, type } = this;
    if (!TYPES.includes(type)) return `type must be one of ${TYPES.join(", ")}`;
    if (![this.id, ...choices.keys()].every(isText)) return "ids must be text";
    if (![this.text, ...choices.values()].every((text) => text && typeof text === "object")) {
      return "a text is malformed";
    }
    if (choices.has(NO_ANSWER) || choices.has(NOT_APPLICABLE)) {
      return `"${NO_ANSWER}" and "${NOT_APPLICABLE}" are reserved`;
    }
    if (choices.size > MAX_CHOICES) return `choices takes at most ${MAX_CHOICES} entries`;
    if (type !== "number")
      return type !== "yes_no" && choices.size < 2 && "choices needs at least two entries";
    const last = edges.length - 1;
    const rises = edges.every((edge, place) => Number.isFinite(edge) && (!place || edge > edges[place - 1]));
    if (last < 1 || !rises || !Number.isFinite(edges[last] - edges[0])) {
      return "min, any bin edges and max must be finite and rise in that order";
    }
    return choices.size !== (last > 1 ? last : 0) && "each bin needs one label";
  }
}

/**
 * Every variable by id, in the survey's order, with each gate checked.
 * @param {Question[]} questions
 */
export function variablesOf(questions) {
  /** @type {Map<string, Variable>} */
  const variables = new Map();
  const seen = new Set();
  for (const question of questions) {
    /** @param {string} problem */
    const invalid = (problem) => new InvalidDesign(`question "${question.id}": ${problem}`);
    for (const [name, values] of question.appliesIf) {
      const gate = variables.get(name);
      if (!gate) throw invalid(`applies_if names "${name}", which is not an earlier question`);
      if (gate.question.isRoundedNumber)
        throw invalid(`the number "${name}" needs bins before it can be a gate`);
      const allowed = gate.values.filter((value) => value !== NOT_APPLICABLE);
      if (!values.length || !values.every((value) => allowed.includes(value))) {
        throw invalid(`applies_if for "${name}" takes ${allowed.join(", ")}`);
      }
    }
    for (const name of new Set([question, ...question.variables].map(({ id }) => id))) {
      if (seen.has(name)) throw invalid("another question has the same id");
      seen.add(name);
    }
    for (const variable of question.variables) variables.set(variable.id, variable);
    if (variables.size > MAX_VARIABLES) {
      throw new InvalidDesign(`a survey takes at most ${MAX_VARIABLES} questions and multi_choice options`);
    }
  }
  return variables;
}
