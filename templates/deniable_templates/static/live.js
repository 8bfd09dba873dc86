// Redraws the results when reports arrive. The server answers 204 while there is nothing new.
const PAUSE_MS = 2000;

const region = /** @type {HTMLElement} */ (document.getElementById("results"));
const pause = /** @type {HTMLInputElement} */ (document.getElementById("pause"));
const trouble = /** @type {HTMLElement} */ (document.getElementById("trouble"));

/** Swap in new figures, keeping what the reader has opened and where the keyboard is. @param {string} html */
function redraw(html) {
  const open = [...region.querySelectorAll("details[open]")].map((details) => details.id);
  const focused = region.contains(document.activeElement) ? document.activeElement?.id : "";
  region.innerHTML = html;
  for (const id of open) document.getElementById(id)?.setAttribute("open", "");
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

async function update() {
  const address = new URL(location.href);
  address.searchParams.set("seen", region.dataset.seen ?? "");
  const response = await fetch(address).catch(() => null);
  const working = response !== null && response.ok && !response.redirected;
  trouble.hidden = working;
  if (!working || response.status === 204) return;
  // The survey has closed, which changes the rest of the page too.
  if (response.status === 205) return location.reload();
  redraw(await response.text());
  region.dataset.seen = response.headers.get("Deniable-Seen") ?? "";
}

async function watch() {
  const start = performance.now();
  try {
    if (!document.hidden && !pause.checked) await update();
  } finally {
    // A slow answer means a busy server, so ask it less often.
    setTimeout(watch, PAUSE_MS + 4 * (performance.now() - start));
  }
}

setTimeout(watch, PAUSE_MS);
