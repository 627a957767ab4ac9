// Keeps the transcript up to date. It asks for what changed since the revision that it has, so a dropped
// connection loses and repeats nothing.
import { foldCalls } from "./folding.js";
import { morph } from "./morph.js";
import { stay } from "./reading.js";

const transcript = document.getElementById("transcript");
const scroller = document.getElementById("scroller");
const list = transcript.firstElementChild;
const sequenceOf = (message) => Number(message.dataset.sequence);

async function fragment(url) {
  const response = await fetch(url, { headers: { "HX-Request": "true" } });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  const holder = document.createElement("template");
  holder.innerHTML = await response.text();
  return holder.content.firstElementChild;
}

function put(next) {
  let message = document.getElementById(next.id);
  const moved = !message || sequenceOf(message) !== sequenceOf(next);
  if (message) morph(message, next);
  message ??= next;
  if (moved) {
    let before = null;
    for (let other = list.lastElementChild; other && !other.matches(".older"); other = other.previousElementSibling) {
      if (other === message || !other.matches(".message")) continue;
      if (sequenceOf(other) < sequenceOf(message)) break;
      before = other;
    }
    list.insertBefore(message, before);
  }
  htmx.process(message);
  message.querySelectorAll("details[open]").forEach(loadDetail);
}

let behind = false;
let fetching = false;
async function catchUp() {
  behind = true;
  if (fetching) return;
  fetching = true;
  while (behind) {
    behind = false;
    try {
      const changes = await fragment(`${transcript.dataset.url}?after=${list.dataset.revision}`);
      apply(changes);
    } catch {
      setTimeout(catchUp, 3000);
      break;
    }
  }
  fetching = false;
}

function apply(changes) {
  if ("afresh" in changes.dataset) {
    // An open request is kept, with the answer that is being typed into it.
    const kept = [...changes.children].map((next) => list.querySelector(`[id="${next.id}"]:has(.request)`) ?? next.cloneNode(true));
    list.replaceChildren(...kept);
  }
  // A change to a message on a page that is not loaded yet comes with that page.
  const first = list.querySelector(".older ~ .message");
  for (const message of changes.querySelectorAll(":scope > .message")) {
    if (!first || sequenceOf(message) >= sequenceOf(first) || document.getElementById(message.id)) put(message);
  }
  list.dataset.revision = changes.dataset.revision;
  foldCalls(list);
}

async function loadDetail(details) {
  const holder = details.querySelector(":scope > [data-detail]");
  if (!details.open || !holder) return;
  const next = await fragment(holder.dataset.detail);
  const shown = holder.querySelector(":scope > div");
  if (shown) return morph(shown, next);
  stay();
  holder.replaceChildren(next);
}

foldCalls(list);
transcript.addEventListener("live", catchUp);
transcript.addEventListener("toggle", ({ target }) => loadDetail(target), true);
transcript.addEventListener("click", async (event) => {
  const link = event.target.closest(".older");
  if (!link) return;
  event.preventDefault();
  const page = await fragment(link.href);
  if (!link.isConnected) return;
  // What waits for the agent or for an answer was shown ahead of its page, at the end, and stays there while it waits.
  const placed = [...page.children].map((one) => document.getElementById(one.id) ?? one);
  link.replaceWith(...placed.filter((one) => !one.isConnected || !one.querySelector(".request")));
  foldCalls(list);
  htmx.process(list);
  (list.querySelector(".older") ?? scroller).focus({ preventScroll: true });
});
transcript.addEventListener("click", ({ target }) => target.closest("summary, .run") && stay(), true);
