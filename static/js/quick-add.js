// Adds a card from a title typed on the board. The box is free for the next title at once, so each one is stored until
// the server has it. One that fails returns to the box or, if that is in use, is listed under it.
import { board, post, refresh } from "./board.js";
import { newKey } from "./idempotency.js";
import { load, remove, save } from "./storage.js";
import { element, type } from "./unsent.js";

const sending = new Set();
const form = () => document.getElementById("quick-add");
const unsent = (step) => load(`titles:${step}`) ?? [];

// Stores a title's entry, or with none drops it.
function put(step, key, ...entry) {
  const entries = [...unsent(step).filter((one) => one.idempotency_key !== key), ...entry];
  if (entries.length) save(`titles:${step}`, entries);
  else remove(`titles:${step}`);
  list();
}

async function add({ inBox, ...fields }) {
  const { step, title, idempotency_key: key } = fields;
  sending.add(key);
  put(step, key, fields);
  const added = await post(form().action, fields);
  sending.delete(key);
  const box = form()?.elements.title;
  const returns = !added && box?.value === "";
  if (returns) type(box, title);
  put(step, key, ...(added ? [] : [{ ...fields, inBox: returns }]));
  if (added) refresh();
}

function list() {
  if (!form()) return;
  const failed = unsent(form().elements.step.value).filter((one) => !one.inBox && !sending.has(one.idempotency_key));
  const rows = failed.map((entry) => {
    const button = (text, act) => {
      const onclick = () => (act(), form().elements.title.focus());
      return element("button", { type: "button", className: "button", ariaLabel: `${text}: ${entry.title}`, onclick }, text);
    };
    const buttons = [button("Try again", () => add(entry)), button("Discard", () => put(entry.step, entry.idempotency_key))];
    return element("div", { className: "notice unsent warning" }, element("div", {}, `Not added: ${entry.title}`), ...buttons);
  });
  document.getElementById("quick-failed").replaceChildren(...rows);
}

board.addEventListener("submit", (event) => {
  if (event.target !== form()) return;
  event.preventDefault();
  const { step, title, repository } = Object.fromEntries(new FormData(form()));
  // A title that is sent again keeps its key, since only the answer may have been lost.
  const earlier = unsent(step).find((one) => one.inBox);
  if (earlier) put(step, earlier.idempotency_key);
  type(form().elements.title, "");
  add({ step, title, repository: repository ?? "", idempotency_key: earlier?.title === title ? earlier.idempotency_key : newKey() });
});
board.addEventListener("htmx:afterSwap", () => document.getElementById("quick-failed")?.firstChild || list());
list();
