// The message box keeps its draft through a reload, and lets go of it only once the server has it.
const key = `draft:${location.pathname}`;
const box = () => document.getElementById("composer-text");

if (box()) box().value ||= localStorage.getItem(key) ?? "";

function remember() {
  if (box().value) localStorage.setItem(key, box().value);
  else localStorage.removeItem(key);
}

document.addEventListener("input", ({ target }) => target === box() && remember());
document.addEventListener("htmx:afterRequest", ({ detail: { elt, successful, requestConfig } }) => {
  if (elt.id !== "composer" || !successful) return;
  // What was typed while the message was on its way stays.
  const sent = requestConfig.formData.get("text");
  if (box().value.startsWith(sent)) box().value = box().value.slice(sent.length);
  remember();
  document.getElementById("scroller").scrollTop = 0;
});
