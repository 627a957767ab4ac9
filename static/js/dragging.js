// Drag and drop. A dropped card moves at once, and goes back if the server refuses.
import { board, post, refresh } from "./board.js";

const MARKS = ["receiving", "drop-above", "drop-last"];
let dragged;
let refreshBlocks = 0;

// No refresh is shown during a drag, or before its move is stored.
board.addEventListener("htmx:beforeSwap", (event) => refreshBlocks && event.preventDefault());

function release() {
  if (--refreshBlocks) return;
  htmx.trigger(board, "htmx:abort"); // an answer on its way may be from before the move
  refresh();
}

function unmark() {
  for (const mark of MARKS) board.querySelector(`.${mark}`)?.classList.remove(mark);
}

// The column under the pointer, and the cards that the dragged one would lie between.
function placeAt({ target, clientY }) {
  const column = dragged && target.closest?.(".column");
  if (!column) return null;
  const cards = [...column.querySelectorAll(".card")].filter((card) => card !== dragged);
  const isAbove = (card) => card.getBoundingClientRect().top + card.offsetHeight / 2 < clientY;
  const count = cards.filter(isAbove).length;
  return { column, list: column.querySelector(".cards"), above: cards[count - 1], below: cards[count] };
}

const idOf = (card) => card?.id.slice("card-".length) ?? "";

board.addEventListener("dragstart", (event) => {
  dragged = event.target.closest?.(".card[draggable]");
  if (!dragged) return;
  refreshBlocks++;
  const { left, top } = dragged.getBoundingClientRect();
  event.dataTransfer.setData("text/plain", dragged.firstElementChild.href);
  event.dataTransfer.setDragImage(dragged, event.clientX - left, event.clientY - top);
  event.dataTransfer.effectAllowed = "move";
  requestAnimationFrame(() => dragged?.classList.add("lifted")); // once the browser has its picture
});

for (const name of ["dragenter", "dragover"]) {
  document.addEventListener(name, (event) => {
    unmark();
    const place = placeAt(event);
    if (!place) return;
    event.preventDefault();
    place.column.classList.add("receiving");
    if (place.below) place.below.classList.add("drop-above");
    else place.list.classList.add("drop-last");
  });
}

board.addEventListener("drop", async (event) => {
  const place = placeAt(event);
  if (!place) return;
  event.preventDefault();
  const card = dragged;
  const { parentElement: home, nextElementSibling: next } = card;
  if (home === place.list && next === (place.below ?? null)) return;
  refreshBlocks++;
  place.list.insertBefore(card, place.below ?? null);
  const fields = { step: place.column.dataset.panel, above: idOf(place.above) };
  const moved = await post(place.column.dataset.placeUrl.replace("ID", idOf(card)), fields);
  if (!moved) home.insertBefore(card, next?.parentElement === home ? next : null);
  release();
});

board.addEventListener("dragend", () => {
  if (!dragged) return;
  dragged.classList.remove("lifted");
  dragged = null;
  unmark();
  release();
});
