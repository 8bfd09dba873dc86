import { Refused } from "../errors.js";
import { h } from "./dom.js";
import { chooseLanguage, Words } from "./words.js";

/** @param {unknown} error */
export const isClosedError = (error) => error instanceof Refused && error.code === "survey_closed";

/** What stands in place of a survey that cannot be shown. @param {unknown} error @param {string | null} language */
export function failureNotice(error, language) {
  const words = new Words({}, chooseLanguage({}, language));
  const cause = h("span", { lang: "en" }, error instanceof Error ? error.message : `${error}`);
  return h(
    "p",
    { role: "alert", class: "caution", lang: words.language, dir: words.direction },
    isClosedError(error) ? words.say("closed") : [words.say("failed"), " ", cause],
  );
}
