// The board's search, long columns and card menus. The URL decides what the board shows.
import { addKey, shown } from "./idempotency.js";
import { ACTION_MS, failure, serverToast, toast } from "./shell.js";

export const board = document.getElementById("board");
const dialog = document.getElementById("dialog");
const SEARCH_MS = 150;
const KEPT_CARDS = 20;
const { workspace, workflow } = board.dataset;
const STORED = `board:${workflow}`;
let writes = Promise.resolve();
let searching, searched, placed, focusTargets;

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
      keepCardOf(xhr);
      if (xhr.status !== 204) toast(failure(xhr));
      const said = JSON.parse(xhr.getResponseHeader("HX-Trigger") ?? "{}").toast;
      if (said) serverToast(said);
      resolve(xhr.status === 204);
    };
    xhr.send(body);
  };
  return (writes = writes.then(() => new Promise(send)));
}

function edit(change) {
  const address = new URL(location);
  change(address.searchParams);
  history.replaceState(null, "", address);
}

function show(changes) {
  edit((query) => {
    for (const [name, value] of changes) value ? query.set(name, value) : query.delete(name);
  });
  refresh();
}

// Keeps a card in view, however far down its column it is.
function keep(id) {
  if (!id) return;
  placed = id;
  edit((query) => {
    const ids = [...new Set([id, ...query.getAll("card")])].slice(0, KEPT_CARDS);
    query.delete("card");
    for (const one of ids) query.append("card", one);
  });
}
const keepCardOf = (xhr) => keep(xhr.getResponseHeader("Kandev-Card"));
document.addEventListener("htmx:beforeOnLoad", ({ detail }) => keepCardOf(detail.xhr));

board.addEventListener("htmx:afterSettle", ({ detail: { xhr } }) => {
  if (!xhr.responseURL.includes(`card=${placed}`)) return;
  document.getElementById(`card-${placed}`)?.scrollIntoView({ block: "nearest" });
  placed = null;
});

// An address that names no workspace shows the last one opened, which another window may change.
board.addEventListener("htmx:configRequest", ({ target, detail }) => {
  if (target === board) detail.headers["Kandev-Board"] = `${workspace} ${workflow}`;
});

function search(form) {
  searched = true;
  show(new FormData(form));
}

board.addEventListener("submit", (event) => {
  if (event.target.id !== "filters") return;
  event.preventDefault();
  search(event.target);
});

board.addEventListener("input", ({ target: { form } }) => {
  if (form?.id !== "filters") return;
  clearTimeout(searching);
  searching = setTimeout(search, SEARCH_MS, form);
});

// A phone shows one step, so a search goes to one with results.
board.addEventListener("htmx:afterSettle", ({ detail: { xhr } }) => {
  if (!searched || new URL(xhr.responseURL).search !== location.search) return;
  searched = false;
  if (board.querySelector("[data-shown] .card")) return;
  const tab = document.getElementById(`tab-${board.querySelector(".column:has(.card)")?.dataset.panel}`);
  if (!tab?.checkVisibility()) return;
  tab.click();
  tab.scrollIntoView({ block: "nearest", inline: "center" });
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
    keep(id);
    if (await post(undoUrl)) refresh();
  };
  notice.lastElementChild.before(undo);
});

// The scroll positions are kept for this tab, for the way back from a task: see back.js.
const scrollers = () => [...board.querySelectorAll("#columns, .column-body")];

addEventListener("pagehide", () => {
  const query = new URLSearchParams(location.search);
  const step = board.querySelector(".column[data-shown]");
  if (step) query.set("step", step.dataset.panel);
  const scrolls = scrollers().map(({ id, scrollLeft, scrollTop }) => [id, scrollLeft, scrollTop]);
  sessionStorage.setItem(STORED, JSON.stringify({ query: `${query}`, search: location.search, step: step?.dataset.panel, scrolls }));
});

const left = JSON.parse(sessionStorage.getItem(STORED));
const isAgain = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
if (left?.returning || (isAgain && left?.search === location.search)) {
  const tab = document.getElementById(`tab-${left.step}`);
  if (tab?.checkVisibility() && tab.ariaCurrent !== "true") tab.click();
  for (const [id, x, y] of left.scrolls) document.getElementById(id)?.scrollTo(x, y);
} else document.getElementById(`card-${new URLSearchParams(location.search).get("card")}`)?.scrollIntoView({ block: "nearest" });
