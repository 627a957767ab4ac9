// The form for a new profile. It is sent as a plain form, and htmx only draws it again.

document.addEventListener("htmx:configRequest", ({ detail: { formData } }) => {
  if (!formData.has("redraw")) formData.set("redraw", "live");
});
document.addEventListener("change", ({ target }) => target.matches("select[data-redraw]") && htmx.trigger(target.form, "live"));
document.addEventListener("htmx:afterSwap", () => document.dispatchEvent(new Event("draft:drawn")));

// The fallback picker keeps its value while the automatic switch disables it.
document.addEventListener("formdata", ({ target, formData }) => {
  const picker = target.querySelector("[data-fallback-model]");
  formData.set(picker.name, picker.value);
});
