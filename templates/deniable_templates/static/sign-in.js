// A link may carry its token after "#", which browsers never send, so that no log holds it.
function signInFromLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  history.replaceState(null, "", location.pathname + location.search);
  const field = /** @type {HTMLInputElement} */ (document.getElementById("token"));
  field.value = token;
  field.form?.addEventListener("formdata", ({ formData }) => formData.set("from_link", "on"));
  field.form?.submit();
}

signInFromLink();
addEventListener("hashchange", signInFromLink);
