// The shared vectors, and small designs for the other tests.

import { readFileSync } from "node:fs";

export const readVectors = (name) =>
  JSON.parse(readFileSync(new URL(`../../../tests/vectors/${name}`, import.meta.url)));

export const VECTORS = readVectors("reports.json");

/** A fresh copy of a vector's design, with any top-level keys replaced. */
export const design = (name, changes = {}) => ({
  ...structuredClone(VECTORS.find((vector) => vector.name === name).design),
  ...changes,
});

/** One yes/no question, just within `epsilon`. */
export function costing(epsilon, changes = {}) {
  const blocks = [
    { variables: ["cheated"], picks: 1, weights: [Math.floor(Math.exp(epsilon) * 1e12), 1e12] },
  ];
  return design("two coins", { blocks, epsilon_total: epsilon, epsilon_per_answer: epsilon, ...changes });
}
