// What any page may use: copy and print buttons, confirmations, and filters that apply themselves.

/** @param {HTMLButtonElement} button */
async function copy(button) {
  const field = /** @type {HTMLInputElement} */ (document.getElementById(button.dataset.copy ?? ""));
  field.select();
  try {
    await navigator.clipboard.writeText(field.value);
    button.textContent = "Copied";
  } catch {
    // Plain http has no clipboard, but the text is selected.
    button.textContent = "Press Ctrl+C";
  }
  setTimeout(() => (button.textContent = "Copy"), 2500);
}

document.addEventListener("click", (event) => {
  const button = /** @type {Element} */ (event.target).closest("button");
  if (!button) return;
  if (button.dataset.confirm && !confirm(button.dataset.confirm)) event.preventDefault();
  else if (button.dataset.copy) copy(button);
  else if ("print" in button.dataset) print();
});

for (const button of document.querySelectorAll("button[data-automatic]")) {
  const { form } = /** @type {HTMLButtonElement} */ (button);
  button.remove();
  form?.addEventListener("change", () => form.requestSubmit());
}

// The server speaks UTC; the reader sees and types their own time.
for (const time of document.querySelectorAll("time")) {
  time.textContent = new Date(time.dateTime).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
}
const closing = document.getElementById("closes_at");
if (closing instanceof HTMLInputElement) {
  if (closing.dataset.utc) {
    const moment = new Date(`${closing.dataset.utc}Z`);
    closing.valueAsNumber = moment.getTime() - moment.getTimezoneOffset() * 60_000;
  }
  const hint = /** @type {HTMLElement} */ (document.getElementById("closes_at-hint"));
  hint.textContent = `Optional. In your time zone, ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`;
  closing.form?.addEventListener("formdata", ({ formData }) => {
    formData.set("minutes_behind", String(new Date(closing.value).getTimezoneOffset() || 0));
  });
}
