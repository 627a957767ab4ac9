// The form for a new profile. It is sent as a plain form, and htmx only draws it again.
import { peek } from "./storage.js";
import { nameOf, type } from "./unsent.js";

const form = document.getElementById("draft");
const rowLoader = document.getElementById("draft-rows");
const draftFields = Object.keys(peek(nameOf(form))?.fields ?? {});
const draftRows = new Set(draftFields.flatMap((name) => name.match(/^((?:plain|secret)-\w+)-(?:key|value)$/)?.[1] ?? []));

// A new page gets the draft's rows of variables from the server, and unsent.js fills them in.
// On a page that a button drew, a row may have been removed, so the draft is stored again.
addEventListener("load", () => {
  if (!draftRows.size) return;
  if (rowLoader) htmx.trigger(rowLoader, "draw");
  else type(form.elements.name, form.elements.name.value);
});

document.addEventListener("htmx:configRequest", ({ detail: { elt, formData } }) => {
  // Otherwise htmx would send the button that was pressed last.
  if (elt.name !== "redraw") formData.set("redraw", "live");
  if (elt === rowLoader) for (const row of draftRows) formData.append("variable", row);
});
document.addEventListener("htmx:afterSettle", () => document.dispatchEvent(new Event("draft:drawn")));

// The fallback picker keeps its value while the automatic switch disables it.
document.addEventListener("formdata", ({ target, formData }) => {
  const picker = target.querySelector("[data-fallback-model]");
  formData.set(picker.name, picker.value);
});
