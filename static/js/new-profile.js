// The form for a new profile. It is sent as a plain form, and htmx only draws it again.

document.addEventListener("htmx:configRequest", ({ detail: { elt, formData } }) => {
  // Otherwise htmx would send the button that was pressed last.
  if (elt.name !== "redraw") formData.set("redraw", "live");
});
document.addEventListener("htmx:afterSettle", () => document.dispatchEvent(new Event("draft:drawn")));

// The fallback picker keeps its value while the automatic switch disables it.
document.addEventListener("formdata", ({ target, formData }) => {
  const picker = target.querySelector("[data-fallback-model]");
  formData.set(picker.name, picker.value);
});
