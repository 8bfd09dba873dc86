// A published survey: checked once, with its epsilons worked out from the integers alone.

import { Channel, MAX_TOTAL_WEIGHT } from "./channel.js";
import { possibleCells, revealedBy, sum, worstEpsilons } from "./design.js";
import { InvalidAnswer, InvalidDesign, InvalidInput } from "./errors.js";
import { isText, Question, translate, variablesOf } from "./questions.js";
import { below, randomizeAnswers, secureBytes } from "./randomizer.js";
import { Codec, digitsOf, Report } from "./report.js";

/** @import { Block, Form } from "./design.js" */
/** @import { Variable } from "./questions.js" */
/** @import { RandomBytes } from "./randomizer.js" */
/** @typedef {boolean | string | number | readonly (string | number)[] | Set<string | number> | null | undefined} Answer */
/** @typedef {Record<string, Answer> | Map<string, Answer>} Answers */

const DESIGN_FORMAT = 1;
export const MAX_DESIGN_BYTES = 8 * 2 ** 20;
const MAX_FORMS = 1024;
const MAX_DESIGN_CELLS = 2 ** 18;
const MAX_REPORT_BYTES = 4096;
const MAX_EPSILON_PER_ANSWER = 10;
// Allows for the last digits of `log` differing between machines.
export const EPSILON_TOLERANCE = 1e-9;

/** The questions and the design, as published at `GET /api/v1/surveys/ID`. */
export class Survey {
  #charged;

  /**
   * Read a published design, and refuse one that is malformed or reveals more than it states.
   * @param {string} text
   */
  static fromJSON(text) {
    try {
      if (text.length > MAX_DESIGN_BYTES) throw new InvalidDesign("the design is larger than 8 MiB");
      return new Survey(JSON.parse(text));
    } catch (error) {
      throw error instanceof InvalidDesign ? error : new InvalidDesign(`the design is malformed (${error})`);
    }
  }

  /** @private @param {any} published */
  constructor(published) {
    if (published.format !== DESIGN_FORMAT) {
      throw new InvalidDesign(`the design is not in format ${DESIGN_FORMAT}; upgrade this client`);
    }
    /** @type {Record<string, any>} The design as published, with all its texts. */
    this.document = published;
    /** @type {string} */
    this.id = published.id;
    /** @type {string} */
    this.digest = published.digest;
    this.title = translate(published.title);
    /** @type {"link" | "invitation"} */
    this.access = published.access;
    /** @type {string[]} */
    this.groups = [...published.groups];
    if (![this.id, this.digest, this.access, ...this.groups].every(isText)) {
      throw new InvalidDesign("the design's id, digest, access and groups must be text");
    }
    /** @type {Question[]} */
    this.questions = published.questions.map((/** @type {any} */ entry) => new Question(entry));
    this.variables = variablesOf(this.questions);
    const blocks = readBlocks(published.blocks, this.variables);
    this.forms = readForms(published.forms, blocks, this.variables);
    this.codec = new Codec(this.forms);
    if (this.codec.byteLength > MAX_REPORT_BYTES) {
      throw new InvalidDesign(`a report would be longer than ${MAX_REPORT_BYTES} bytes`);
    }

    const revealed = revealedBy(this.variables, blocks);
    const charged = (/** @type {Block} */ block) => revealed.get(block) ?? [];
    this.#charged = charged;
    /** The bound for each answer, by variable id. A gate's bound covers its follow-ups. */
    this.epsilons = worstEpsilons(this.forms, (block) => charged(block).map(({ id }) => id));
    /** The bound for each whole question: for a multi_choice, all its options together. */
    this.questionEpsilons = worstEpsilons(
      this.forms,
      (block) => new Set(charged(block).map((v) => v.question.id)),
    );
    this.epsilonPerAnswer = Math.max(...this.epsilons.values());
    this.epsilonTotal = Math.max(...worstEpsilons(this.forms, () => ["all"]).values());
    if (this.epsilonPerAnswer > MAX_EPSILON_PER_ANSWER + EPSILON_TOLERANCE) {
      throw new InvalidDesign(`the design's epsilon for one answer is above ${MAX_EPSILON_PER_ANSWER}`);
    }
    const bounds = { epsilon_total: this.epsilonTotal, epsilon_per_answer: this.epsilonPerAnswer };
    for (const [name, real] of Object.entries(bounds)) {
      const stated = published[name];
      if (typeof stated !== "number" || stated < real - EPSILON_TOLERANCE) {
        throw new InvalidDesign(`the design states ${name} = ${stated}, but its weights give ${real}`);
      }
    }
  }

  toJSON() {
    return this.document;
  }

  /** Draw which form this device answers. Keep it: drawing again would let people pick. */
  drawForm() {
    let left = below(sum(this.forms.map(({ weight }) => weight)), secureBytes);
    return this.forms.findIndex(({ weight }) => (left -= weight) < 0);
  }

  /**
   * What to ask on a form: its sampled questions and the gates that they need.
   * @param {number} form
   */
  questionsOn(form) {
    if (!Number.isInteger(form) || !this.forms[form]) {
      throw new InvalidInput(`form must be a whole number from 0 to ${this.forms.length - 1}`);
    }
    const needed = new Set(this.forms[form].blocks.flatMap(this.#charged).map(({ question }) => question));
    return this.questions.filter((question) => needed.has(question));
  }

  /**
   * Make one report, with no network and no ledger. Each call is a new draw and reveals more.
   * With `form`, only that form's questions need answers. Without it all do, and a form is drawn here.
   * @param {Answers} answers @param {{ form?: number, group?: string }} [options]
   */
  randomize(answers, { form, group } = {}) {
    return this._randomize(answers, form, group ?? undefined, secureBytes);
  }

  /**
   * @private
   * @param {Answers} answers @param {number | undefined} form @param {string | undefined} group
   * @param {RandomBytes} randomBytes
   */
  _randomize(answers, form, group, randomBytes) {
    const { id, groups } = this;
    if (group === undefined ? groups.length : !groups.includes(group)) {
      const rule = groups.length ? `needs a group, one of: ${groups.join(", ")}` : "has no groups";
      throw new InvalidInput(`survey "${id}" ${rule}`);
    }
    if (!answers || typeof answers !== "object" || Array.isArray(answers)) {
      throw new InvalidAnswer("answers must map each question's id to its answer");
    }
    const given = answers instanceof Map ? answers : new Map(Object.entries(answers));
    for (const name of given.keys()) {
      if (!this.questionEpsilons.has(name))
        throw new InvalidAnswer(`survey "${id}" has no question "${name}"`);
    }
    const questions = form === undefined ? this.questions : this.questionsOn(form);
    form ??= this.drawForm();
    const bits = this.codec.encode(
      form,
      randomizeAnswers(questions, this.forms[form].blocks, given, randomBytes),
    );
    const reportId = Array.from(randomBytes(16), (byte) => digitsOf(byte, 2, 16)).join("");
    return new Report({ id: reportId, design: this.digest, bits, group });
  }

  /**
   * What a report says: for each block, each reported combination as variable id -> value.
   * @param {{ bits: string }} report
   */
  describe({ bits }) {
    const { form, reported } = this.codec.decode(bits);
    return this.forms[form].blocks.map(({ variables, cells }, block) =>
      reported[block].map((cell) => new Map(variables.map(({ id }, place) => [id, cells[cell][place]]))),
    );
  }
}

/** @param {any[]} entries @param {Map<string, Variable>} known @returns {Block[]} */
function readBlocks(entries, known) {
  const order = [...known.values()];
  const places = new Map(order.map(({ id }, place) => [id, place]));
  let cellCount = 0;
  return entries.map(({ variables: names, picks, weights }) => {
    /** @type {number[]} */
    const listed = names.map((/** @type {string} */ name) => places.get(name));
    if (!listed.length || !listed.every((place, index) => place > (listed[index - 1] ?? -1))) {
      throw new InvalidDesign("a block must list its variables once each, in the survey's order");
    }
    const variables = listed.map((place) => order[place]);
    const cells = possibleCells(variables);
    cellCount += cells.length;
    if (cellCount > MAX_DESIGN_CELLS) {
      throw new InvalidDesign(`the design has more than ${MAX_DESIGN_CELLS} combinations of values`);
    }
    if (weights.length !== 2)
      throw new InvalidDesign("the design is malformed: a mechanism takes two weights");
    return { variables, cells, channel: new Channel(cells.length, picks, weights[0], weights[1]) };
  });
}

/** @param {any[]} entries @param {Block[]} known @param {Map<string, Variable>} variables @returns {Form[]} */
function readForms(entries, known, variables) {
  if (!entries.length || entries.length > MAX_FORMS) {
    throw new InvalidDesign(`a design needs 1 to ${MAX_FORMS} forms`);
  }
  const missing = new Set(variables.keys());
  const forms = entries.map(({ weight, blocks: numbers }) => {
    if (!Number.isInteger(weight) || weight < 1 || weight > MAX_TOTAL_WEIGHT / MAX_FORMS) {
      throw new InvalidDesign("a form's weight must be a whole number from 1 to 2^37");
    }
    /** @type {Block[]} */
    const blocks = numbers.map((/** @type {number} */ number) => Number.isInteger(number) && known[number]);
    if (!blocks.length || !blocks.every(Boolean))
      throw new InvalidDesign("a form must list blocks that the design has");
    const reported = blocks.flatMap((block) => block.variables);
    if (new Set(reported).size < reported.length) throw new InvalidDesign("a form reports one answer twice");
    for (const { id } of reported) missing.delete(id);
    return { weight, blocks };
  });
  if (missing.size) throw new InvalidDesign(`no form reports "${[...missing].sort()[0]}"`);
  return forms;
}
