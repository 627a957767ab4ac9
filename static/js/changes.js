// The changes page: fetches each file's lines when they are in view and out of date, folds files, and splits the diff.
import { keepingEditors, pick } from "./comments.js";
import { failure, toast } from "./shell.js";

const root = document.getElementById("changes");
const near = new Set();
const marks = new WeakMap();
let loading = false;

const keyOf = (lines) => lines.closest(".file").dataset.key;
const drawn = (lines) => lines.firstElementChild.dataset;
const wanted = (lines) => Number(drawn(lines).wanted ?? drawn(lines).shown ?? 0);
const isStale = (lines) => lines.isConnected && (drawn(lines).stamp !== lines.dataset.stamp || drawn(lines).wanted);

async function load() {
  const stale = [...near].filter(isStale);
  if (loading || !stale.length) return;
  const address = new URL(root.dataset.lines, location);
  for (const lines of stale) {
    address.searchParams.append("file", keyOf(lines));
    address.searchParams.set(keyOf(lines), wanted(lines));
    address.searchParams.set(`widened-${keyOf(lines)}`, drawn(lines).widened ?? 0);
  }
  const asked = stale.map((lines) => lines.dataset.stamp);
  loading = true;
  const xhr = await get(address);
  loading = false;
  if (xhr.status !== 200) return toast(failure(xhr));
  const answer = Object.assign(document.createElement("template"), { innerHTML: xhr.responseText }).content;
  stale.forEach((lines, index) => {
    const next = answer.querySelector(`[data-for="${keyOf(lines)}"]`);
    if (!next) {
      // The file is no longer changed, so the page is out of date.
      near.delete(lines);
      watcher.unobserve(lines);
      return root.dispatchEvent(new Event("live"));
    }
    // The response may be newer than the requested version, which must not make it look stale.
    next.dataset.stamp = asked[index];
    keepingEditors(lines, () => lines.replaceChildren(next));
    htmx.process(next);
  });
  load();
}

function get(address) {
  return new Promise((resolve) => {
    const xhr = new XMLHttpRequest();
    xhr.open("GET", address);
    xhr.setRequestHeader("HX-Request", "true");
    xhr.onloadend = () => resolve(xhr);
    xhr.send();
  });
}

const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) near[isIntersecting ? "add" : "delete"](target);
    load();
  },
  { root: document.getElementById("review"), rootMargin: "800px 0px" },
);

function fold(file, folded) {
  file.querySelector("[data-fold]").ariaExpanded = !folded;
  if (folded) file.scrollIntoView({ block: "nearest" });
}

// The line beside the button takes the focus, and so stays where it is on the screen.
function widen(lines, hunk) {
  const all = [...lines.querySelectorAll(".line, .hunk")];
  pick(all[all.indexOf(hunk) + 1] ?? all.at(-2));
  Object.assign(drawn(lines), { wanted: wanted(lines), widened: Number(drawn(lines).widened) + 1 });
  load();
}

function split(on) {
  root.toggleAttribute("data-split", on);
  document.getElementById("split")?.setAttribute("aria-pressed", on);
}

function refreshed() {
  for (const file of root.querySelectorAll(".file")) {
    watcher.observe(file.querySelector(".lines"));
    // The server's mark counts only when it changes, so that a slow answer does not undo a click.
    const box = file.querySelector("[name=version]");
    const mark = `${box.defaultChecked} ${box.value}`;
    if (marks.get(box) !== mark && box.checked !== box.defaultChecked) {
      file.querySelector("[data-fold]").ariaExpanded = !box.defaultChecked;
    }
    // Once it is set by a script, a box no longer follows its attribute by itself.
    box.checked = marks.get(box) === mark ? box.checked : box.defaultChecked;
    marks.set(box, mark);
  }
  split(localStorage.getItem("diff-layout") !== "unified");
  load();
}

root.addEventListener("click", ({ target }) => {
  const file = target.closest(".file");
  const folder = target.closest("[data-fold]");
  if (folder) fold(file, folder.ariaExpanded === "true");
  if (target.name === "version") fold(file, target.checked);
  if (target.matches("[data-more]")) {
    const lines = target.closest(".lines");
    drawn(lines).wanted = drawn(lines).shown * 3;
    load();
  }
  if (target.matches("[data-widen]")) widen(target.closest(".lines"), target.parentElement);
  if (target.id === "split") {
    localStorage.setItem("diff-layout", target.ariaPressed === "true" ? "unified" : "split");
    refreshed();
  }
});
root.addEventListener("htmx:afterSwap", refreshed);
// Files can also change without an event, such as in an editor, so refresh when the user comes back.
const refreshIfVisible = () => document.hidden || root.dispatchEvent(new Event("live"));
document.addEventListener("visibilitychange", refreshIfVisible);
addEventListener("focus", refreshIfVisible);

if (matchMedia("(max-width: 48rem)").matches) document.getElementById("file-index")?.removeAttribute("open");
refreshed();
