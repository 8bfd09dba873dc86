import { Refused } from "../errors.js";
import { h } from "./dom.js";
import { chooseLanguage, Words } from "./words.js";

/** What stands in place of a survey that cannot be shown. @param {unknown} error @param {string | null} language */
export function failureNotice(error, language) {
  const words = new Words({}, chooseLanguage({}, language));
  const isClosed = error instanceof Refused && error.code === "survey_closed";
  return h(
    "p",
    { role: "alert", class: "caution", lang: words.language, dir: words.direction },
    isClosed ? words.say("closed") : [words.say("failed"), " ", h("span", { lang: "en" }, error instanceof Error ? error.message : `${error}`)],
  );
}
