// Tells the save bar about the rows of environment variables, which it knows only as one hidden field.

const digest = () => document.getElementById("id_env_vars");
const all = (selector) => document.querySelectorAll(`#variables :is(${selector})`);
const early = { capture: true };
let edits = 0;

document.addEventListener("input", ({ target }) => target.closest(".variable") && (digest().value = `edit-${++edits}`), early);

// With no rows in the request, the server draws the saved ones.
document.addEventListener("click", ({ target }) => {
  if (!target.closest("#discard")) return;
  for (const part of all(".variable, [name=variables]")) part.remove();
}, early);

document.addEventListener("draft:drawn", () => {
  if (digest().value !== all("[name='baseline:env_vars']")[0]?.value) return;
  for (const box of all(".variable input, .variable textarea")) {
    if (box.value !== box.defaultValue) box.value = box.defaultValue;
  }
});
