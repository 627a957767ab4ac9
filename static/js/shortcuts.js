// The board's keys. They can be turned off, as single keys get in the way of speech input and screen readers.
import { board, openMenu } from "./board.js";

const OFF = "shortcuts-off";
const help = document.getElementById("shortcuts");
const enabled = document.getElementById("shortcuts-on");
enabled.checked = !localStorage.getItem(OFF);
enabled.onchange = () => (enabled.checked ? localStorage.removeItem(OFF) : localStorage.setItem(OFF, "yes"));
board.addEventListener("click", ({ target }) => target.closest("[data-shortcuts]") && help.showModal());

const focus = (card) => card?.firstElementChild.focus();
const lists = () => [...board.querySelectorAll(".cards:has(.card)")].filter((list) => list.checkVisibility());
const first = () => lists()[0]?.firstElementChild;

function across(card, direction) {
  const all = lists();
  const cards = all[all.indexOf(card.parentElement) + direction]?.children ?? [];
  return cards[Math.min([...card.parentElement.children].indexOf(card), cards.length - 1)];
}

const ANYWHERE = {
  n: () => document.getElementById("new-task")?.click(),
  "/": () => document.getElementById("search")?.focus(),
  "?": () => help.showModal(),
  j: (card) => focus(card ? card.nextElementSibling : first()),
  k: (card) => focus(card ? card.previousElementSibling : first()),
};
const ON_A_CARD = {
  m: openMenu,
  ArrowDown: ANYWHERE.j,
  ArrowUp: ANYWHERE.k,
  ArrowLeft: (card) => focus(across(card, -1)),
  ArrowRight: (card) => focus(across(card, 1)),
};

function stepThroughMenu(menu, event) {
  const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!direction) return;
  event.preventDefault();
  const items = [...menu.querySelectorAll("a, button")];
  items.at((items.indexOf(event.target) + direction) % items.length).focus();
}

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const menu = target.closest("dialog[open] .card-actions");
  if (menu) return stepThroughMenu(menu, event);
  if (!enabled.checked || document.querySelector(":modal") || target.matches("input, textarea, select")) return;
  const card = target.closest(".card");
  const action = ANYWHERE[key] ?? (card && ON_A_CARD[key]);
  if (!action) return;
  event.preventDefault();
  action(card);
});
