// Puts what "Improve" wrote in the prompt's field. One button trades the field's text for the other version,
// so neither is ever lost.

import { type } from "./unsent.js";

const states = new WeakMap();

function partsOf(element) {
  const box = element.closest?.("[data-improve]");
  if (!box) return null;
  if (!states.has(box)) {
    const [field, trade, status] = ["textarea", "[data-trade]", "[role=status]"].map((one) => box.querySelector(one));
    states.set(box, { field, trade, status, other: "" });
  }
  return states.get(box);
}

function exchange(state) {
  const shown = state.field.value;
  type(state.field, state.other);
  state.other = shown;
  state.trade.textContent = state.trade.textContent === "Undo" ? "Redo" : "Undo";
}

document.addEventListener("htmx:beforeSend", ({ target }) => {
  const state = partsOf(target);
  if (!state) return;
  state.status.textContent = "Improving the prompt…";
});

document.addEventListener("htmx:afterRequest", ({ target, detail }) => {
  const state = partsOf(target);
  if (state && !detail.successful) state.status.textContent = "";
});

document.addEventListener("htmx:afterSwap", ({ target, detail }) => {
  const state = partsOf(target);
  const answer = state?.status.querySelector("[data-improved]");
  if (!answer) return;
  state.other = answer.dataset.improved;
  state.trade.textContent = "Use the improved prompt";
  state.trade.hidden = false;
  if (state.field.value === detail.requestConfig.formData.get(state.field.name)) exchange(state);
  else answer.querySelector("[data-typed]").hidden = false;
});

document.addEventListener("click", ({ target }) => {
  if (!target.closest("[data-trade]")) return;
  const state = partsOf(target);
  state.status.querySelector("[data-typed]")?.remove();
  exchange(state);
});
