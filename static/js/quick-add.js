// Adds a card from a title typed on the board.
import { board, post, refresh } from "./board.js";

async function quickAdd(form) {
  const fields = new FormData(form);
  const input = form.elements.title;
  input.value = "";
  if (await post(form.action, fields)) refresh();
  else input.value ||= fields.get("title");
}

board.addEventListener("submit", (event) => {
  if (event.target.id !== "quick-add") return;
  event.preventDefault();
  quickAdd(event.target);
});
