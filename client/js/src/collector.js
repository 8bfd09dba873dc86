// HTTP to one collector, with retries that back off.

import { InvalidInput, Refused, Unreachable } from "./errors.js";

const FIRST_WAIT_MS = 250;
// A collector that asks for a longer pause than this gets it, but the caller is not kept waiting.
const LONGEST_WAIT_MS = 10_000;
const LONGEST_PAUSE_MS = 3_600_000;

/** @param {number} attempt @param {number} longest */
export const backOff = (attempt, longest) =>
  Math.min(FIRST_WAIT_MS * 2 ** attempt, longest) * (1 + Math.random() / 2);

export class Collector {
  #prefix;
  #options;
  #pausedUntil = 0;

  /** @param {string | URL} url @param {{ timeout: number, retries: number, fetch: typeof fetch }} options */
  constructor(url, options) {
    /** @type {URL | undefined} */
    let address;
    try {
      address = new URL(url);
    } catch {}
    if (!address?.protocol.match(/^https?:$/)) {
      throw new InvalidInput(`"${url}" is not an address such as https://surveys.example.org`);
    }
    this.origin = address.origin;
    this.#prefix = address.pathname.replace(/\/+$/, "");
    this.#options = options;
  }

  /** @param {string} surveyId */
  surveyPath(surveyId) {
    return `${this.#prefix}/api/v1/surveys/${encodeURIComponent(surveyId)}`;
  }

  /**
   * The body of the collector's answer. Throws Refused or Unreachable.
   * @param {string} path @param {boolean} isPatient Whether to retry. @param {RequestInit} [request]
   */
  async call(path, isPatient, request = {}) {
    let problem = "it asked for a pause";
    for (let attempt = 0; attempt <= (isPatient ? this.#options.retries : 0); attempt++) {
      const pause = this.#pausedUntil - Date.now();
      if (pause > LONGEST_WAIT_MS) break;
      const wait = Math.max(pause, attempt && backOff(attempt - 1, LONGEST_WAIT_MS));
      if (wait) await new Promise((resolve) => setTimeout(resolve, wait));
      try {
        return await this.#try(path, request);
      } catch (error) {
        if (error instanceof Refused) throw error;
        problem = String(/** @type {Error} */ (error).cause ?? error);
        if (globalThis.navigator?.onLine === false) break;
      }
    }
    if (this.#prefix.includes("/s/")) problem += "; give the server's address, not a survey's link";
    throw new Unreachable(`no answer from ${this.origin}${this.#prefix}: ${problem}`);
  }

  /** @param {string} path @param {RequestInit} request */
  async #try(path, request) {
    const { fetch, timeout } = this.#options;
    const response = await fetch(this.origin + path, {
      ...request,
      cache: "no-store",
      credentials: "omit",
      referrerPolicy: "no-referrer",
      // A followed redirect would turn the POST into a GET, or hand an invitation to another host.
      redirect: "error",
      signal: AbortSignal.timeout(Math.ceil(timeout * 1000)),
    });
    const { ok, status, headers } = response;
    const body = await response.text();
    // A Wi-Fi sign-in page or a proxy's error page is no word from the collector.
    const isJSON = /^application\/json/i.test(headers.get("Content-Type") ?? "");
    // A closed survey's design stays public, but drawing for it would spend the budget on nothing.
    if (headers.get("Deniable-State") === "closed") {
      throw new Refused({ message: "the survey is closed", status: 409, code: "survey_closed" });
    }
    if (isJSON && ok) return body;
    if (isJSON && status >= 400 && status < 500 && status !== 408 && status !== 429) {
      const { error: code, message = `the collector refused with HTTP ${status}` } = JSON.parse(body);
      throw new Refused({ message, status, code });
    }
    this.#pausedUntil =
      Date.now() + Math.min(Number(headers.get("Retry-After")) * 1000 || 0, LONGEST_PAUSE_MS);
    throw `HTTP ${status}${isJSON ? "" : ", not JSON"}`;
  }
}
