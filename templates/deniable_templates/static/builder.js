// Saves the draft as it is typed, and keeps the design beside it up to date.
const DESIGN_DELAY_MS = 350;
const RETRY_MS = 3000;

const form = /** @type {HTMLFormElement} */ (document.getElementById("draft"));
const revision = /** @type {HTMLInputElement} */ (document.getElementById("revision"));
const respondents = /** @type {HTMLInputElement} */ (document.getElementById("respondents"));
const saved = /** @type {HTMLElement} */ (document.getElementById("saved"));
const design = /** @type {HTMLElement} */ (document.getElementById("design"));

let unsaved = false;
/** @type {Promise<void> | null} */
let saving = null;
let designTimer = 0;
let designWanted = false;

/** @param {string} message @param {boolean} [failed] */
function say(message, failed = false) {
  if (saved.textContent !== message) saved.textContent = message;
  saved.classList.toggle("failed", failed);
}

/** One request at a time, until what is on the screen is stored. */
async function sendChanges() {
  while (unsaved) {
    const invalid = /** @type {HTMLInputElement | null} */ (form.querySelector("input:invalid"));
    if (invalid) return say(`Not saved. ${invalid.labels?.[0].textContent}: ${invalid.validationMessage}`, true);
    unsaved = false;
    const body = new FormData(form);
    body.set("autosave", "on");
    try {
      const response = await fetch(location.href, { method: "POST", body });
      const isJson = response.headers.get("Content-Type") === "application/json";
      const reply = isJson ? await response.json() : {};
      if (!reply.revision) {
        unsaved = true;
        return say(`Not saved: ${reply.problem ?? "reload the page, and sign in again if asked"}.`, true);
      }
      revision.value = reply.revision;
    } catch {
      unsaved = true;
      setTimeout(save, RETRY_MS);
      return say("Not saved yet: the server cannot be reached. Keep this page open; it will try again.", true);
    }
  }
  say("Draft saved");
  refreshDesignSoon();
}

function save() {
  saving ??= sendChanges().finally(() => (saving = null));
  return saving;
}

function refreshDesignSoon() {
  clearTimeout(designTimer);
  designTimer = window.setTimeout(refreshDesign, DESIGN_DELAY_MS);
}

async function refreshDesign() {
  designWanted = true;
  if (design.ariaBusy === "true") return;
  design.ariaBusy = "true";
  while (designWanted) {
    designWanted = false;
    const query = new URLSearchParams({ respondents: respondents.value });
    const response = await fetch(`${design.dataset.source}?${query}`).catch(() => null);
    if (!response?.ok || response.redirected) continue;
    const html = await response.text();
    const wasOpen = design.querySelector("details")?.open ?? false;
    design.innerHTML = html;
    design.querySelector("details")?.toggleAttribute("open", wasOpen);
  }
  design.ariaBusy = "false";
}

form.addEventListener("input", () => {
  unsaved = true;
  save();
});
respondents.addEventListener("input", refreshDesignSoon);

// Leaving waits for the request under way: the next page must start from its result.
document.addEventListener("submit", async (event) => {
  if (saving) {
    event.preventDefault();
    await saving;
    // A form ignores requestSubmit while it is still firing this event.
    setTimeout(() => /** @type {HTMLFormElement} */ (event.target).requestSubmit(event.submitter));
  } else if (event.target === form) {
    unsaved = false;
  }
});
document.addEventListener("click", async (event) => {
  const link = /** @type {Element} */ (event.target).closest("a");
  if (!link || !saving) return;
  event.preventDefault();
  await saving;
  link.click();
});
addEventListener("beforeunload", (event) => {
  if (unsaved || saving) event.preventDefault();
});
addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});

document.querySelector(".editing")?.scrollIntoView({ block: "nearest" });
