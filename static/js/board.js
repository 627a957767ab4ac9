// The board's search, long columns and card menus. The URL decides what the board shows.
import { addKey, shown } from "./idempotency.js";
import { ACTION_MS, failure, serverToast, toast } from "./shell.js";

export const board = document.getElementById("board");
const dialog = document.getElementById("dialog");
const SEARCH_MS = 150;
let writes = Promise.resolve();
let searching, focusTargets;

export const refresh = () => board.dispatchEvent(new Event("live"));

// Posts a write, and resolves to false after showing a refusal. Writes are sent one at a time, to keep their order.
export function post(url, fields) {
  const send = (resolve) => {
    const xhr = new XMLHttpRequest();
    xhr.open("POST", url);
    const headers = { ...JSON.parse(document.body.getAttribute("hx-headers")), "HX-Request": "true" };
    for (const [name, value] of Object.entries(headers)) xhr.setRequestHeader(name, value);
    const body = new URLSearchParams(fields);
    addKey(xhr, url, body);
    xhr.onloadend = () => {
      shown();
      if (xhr.status !== 204) toast(failure(xhr));
      const said = JSON.parse(xhr.getResponseHeader("HX-Trigger") ?? "{}").toast;
      if (said) serverToast(said);
      resolve(xhr.status === 204);
    };
    xhr.send(body);
  };
  return (writes = writes.then(() => new Promise(send)));
}

function show(changes) {
  const address = new URL(location);
  for (const [name, value] of changes) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  }
  history.replaceState(null, "", address);
  refresh();
}

board.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.id !== "filters") return;
  show(new FormData(form));
  event.preventDefault();
});

board.addEventListener("input", ({ target: { form } }) => {
  if (form?.id !== "filters") return;
  clearTimeout(searching);
  searching = setTimeout(() => show(new FormData(form)), SEARCH_MS);
});

board.addEventListener("click", (event) => {
  const link = event.target.closest("[data-more], .card-menu");
  if (!link) return;
  event.preventDefault();
  const { more } = link.dataset;
  if (more) {
    rememberFocus(link.parentElement.querySelector(".card:last-child"));
    show([[more, new URL(link.href).searchParams.get(more)]]);
  } else openMenu(link.closest(".card"));
});

export async function openMenu(card) {
  const link = card.querySelector(".card-menu");
  const anchor = link.getBoundingClientRect();
  rememberFocus(card);
  await htmx.ajax("GET", link.href, dialog);
  const within = (wanted, room) => `${Math.max(8, Math.min(wanted, room - 8))}px`;
  dialog.style.setProperty("--left", within(anchor.left, innerWidth - dialog.offsetWidth));
  dialog.style.setProperty("--top", within(anchor.bottom, innerHeight - dialog.offsetHeight));
  dialog.querySelector(".card-actions button")?.focus();
}

dialog.addEventListener("click", ({ target }) => {
  if (target === dialog && dialog.querySelector(".card-actions")) dialog.close();
});

// Notes where to put the focus if its element is removed: the card, a neighbour, its column's tab, or the search.
function rememberFocus(card) {
  const near = [card, card.nextElementSibling, card.previousElementSibling].filter(Boolean);
  focusTargets = [...near.map((one) => one.firstElementChild.id), `tab-${card.closest(".column").dataset.panel}`, "search"];
}

function restoreFocus() {
  if (!focusTargets || dialog.open) return;
  if (document.activeElement !== document.body && document.activeElement.checkVisibility()) return;
  const candidates = focusTargets.map((id) => document.getElementById(id));
  candidates.find((one) => one?.checkVisibility())?.focus();
}
dialog.addEventListener("close", restoreFocus);
board.addEventListener("htmx:afterSettle", restoreFocus);
// After a click or a scroll elsewhere, the focus is no longer restored.
for (const name of ["pointerdown", "wheel"]) board.addEventListener(name, () => (focusTargets = null), { passive: true });

document.addEventListener("archived", ({ detail: { id, title, undoUrl } }) => {
  const notice = toast(`Archived “${title}”.`, "success", ACTION_MS);
  const undo = document.createElement("button");
  undo.className = "button quiet action";
  undo.textContent = "Undo";
  undo.onclick = async () => {
    notice.remove();
    focusTargets = [`title-${id}`];
    if (await post(undoUrl)) refresh();
  };
  notice.lastElementChild.before(undo);
});
