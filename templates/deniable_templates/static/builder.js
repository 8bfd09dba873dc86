// Saves the draft as it is typed, and keeps the design beside it up to date.
const DESIGN_DELAY_MS = 350;
const RETRY_MS = 3000;

const form = /** @type {HTMLFormElement} */ (document.getElementById("draft"));
const revision = /** @type {HTMLInputElement} */ (document.getElementById("revision"));
const respondents = /** @type {HTMLInputElement} */ (document.getElementById("respondents"));
const saved = /** @type {HTMLElement} */ (document.getElementById("saved"));
const design = /** @type {HTMLElement} */ (document.getElementById("design"));

let changed = false;
/** A save without a reply goes again as it was, since the server may have it. @type {URLSearchParams | null} */
let unconfirmed = null;
let retryTimer = 0;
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
  while (changed || unconfirmed) {
    if (!unconfirmed) {
      const invalid = /** @type {HTMLInputElement | null} */ (form.querySelector("input:invalid"));
      if (invalid) return say(`Not saved. ${invalid.labels?.[0].textContent}: ${invalid.validationMessage}`, true);
      unconfirmed = new URLSearchParams({ autosave: "on" });
      for (const [name, value] of new FormData(form)) unconfirmed.append(name, String(value));
      changed = false;
    }
    const response = await fetch(location.href, { method: "POST", body: unconfirmed }).catch(() => null);
    if (!response || response.status >= 500) {
      clearTimeout(retryTimer);
      retryTimer = window.setTimeout(save, RETRY_MS);
      return say("Not saved yet: the server does not answer. Keep this page open; it will try again.", true);
    }
    const reply = await response.json().catch(() => ({}));
    unconfirmed = null;
    if (!reply.revision) {
      changed = true;
      return say(`Not saved: ${reply.message ?? "copy what you last typed, and reload the page"}.`, true);
    }
    revision.value = reply.revision;
    if (!changed) say(reply.message || "Draft saved", Boolean(reply.message));
  }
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
  changed = true;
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
    changed = false;
    unconfirmed = null;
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
  if (changed || unconfirmed) event.preventDefault();
});
addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});

document.querySelector(".editing")?.scrollIntoView({ block: "nearest" });
