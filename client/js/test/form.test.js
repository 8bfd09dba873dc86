// The parts of the form that need no browser.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { en } from "../src/form/catalogues/en.js";
import { readNumber } from "../src/form/entries.js";
import { guessOdds, oddsOf, shownEpsilon } from "../src/form/odds.js";
import { Survey } from "../src/index.js";
import { design } from "./designs.js";

const odds = (name, id) => {
  const survey = Survey.fromJSON(JSON.stringify(design(name)));
  const { phrase, p, q } = oddsOf(
    survey,
    survey.questions.find((question) => question.id === id),
  );
  return [phrase, p, q];
};

test("a question on its own shows its real chances", () => {
  assert.deepEqual(odds("two coins", "cheated"), ["odds_yes_no", 75, 25]);
  assert.deepEqual(odds("advantage 0.2", "cheated"), ["odds_yes_no", 70, 30]);
  assert.deepEqual(odds("awkward ids", "constructor"), ["odds_choice", 50, 25]);
});

test("a joint or subset block shows the worst case, not its gentler marginal", () => {
  assert.deepEqual(odds("every mechanism", "cheated"), ["odds_guess", 90, 10]);
  assert.deepEqual(odds("every mechanism", "faculty"), ["odds_guess", 75, 25]);
});

test("figures are rounded toward less privacy, and never to certainty or to a fair coin", () => {
  for (let epsilon = 0.001; epsilon <= 11; epsilon *= 1.07) {
    const real = 100 / (1 + Math.exp(-epsilon));
    const { p } = guessOdds(epsilon);
    assert.ok(p >= real - 1e-7 && p < real + 1 && p > 50 && p < 100, `${epsilon}: ${p}`);
    assert.ok(shownEpsilon(epsilon) >= epsilon && shownEpsilon(epsilon) < epsilon + 0.01);
  }
  assert.deepEqual([0, 0.200000000001, 1.0987].map(shownEpsilon), [0, 0.2, 1.1]);
});

test("numbers are read as people type them, and never guessed at", () => {
  const english = {
    " 7 ": 7,
    "2,5": 2.5,
    ".5": 0.5,
    "−3": -3,
    "1,500": 1500,
    "1.500": 1.5,
    "0,125": 0.125,
    "1,234,567.5": 1234567.5,
    "12 000": 12000,
    "٣٫٥": 3.5,
    "۱۲": 12,
    "१०": 10,
    "４２": 42,
  };
  for (const [typed, number] of Object.entries(english)) assert.equal(readNumber(typed, "."), number, typed);
  const german = { "1,500": 1.5, "1.500": 1500, "1.234,5": 1234.5, 2.5: 2.5, "1.000.000": 1e6 };
  for (const [typed, number] of Object.entries(german)) assert.equal(readNumber(typed, ","), number, typed);
  for (const typed of ["ten", "1e3", "0x10", "3-4", "1,2,3", "5 h", "1 5", "-", "Infinity", "1½", "2²"])
    assert.equal(readNumber(typed, "."), NaN, typed);
});

test("every catalogue has every phrase, with the same placeholders, and says that it is model-translated", async () => {
  const shape = (catalogue) =>
    Object.entries(catalogue).map(([key, text]) => [key, text.match(/\{\w+\}/g)?.sort()]);
  for (const file of readdirSync(new URL("../src/form/catalogues", import.meta.url))) {
    const [catalogue] = Object.values(await import(`../src/form/catalogues/${file}`));
    assert.deepEqual(shape(catalogue), shape(en), file);
    assert.equal(Boolean(catalogue.translated), catalogue !== en);
  }
});
