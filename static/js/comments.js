// Writing comments on a diff. A file is one tab stop, in which the arrow keys pick a line.

import { newKey } from "./idempotency.js";
import { remove } from "./storage.js";
import { draftsHere, element, nameOf } from "./unsent.js";

const root = document.getElementById("changes");
const NEIGHBOURS = 10;

const codeOf = (line) => line.querySelector("code").textContent;
const numberOf = (line, side) => Number(line.querySelector(`[data-${side}]`).dataset[side]);
const sideOf = (line) => (numberOf(line, "new") ? "new" : "old");

const textOf = (comment) => comment.querySelector(".comment-text").textContent;

const linesOf = (lines, side) => [...lines.querySelectorAll(".line")].filter((line) => numberOf(line, side));

// The text of the lines above and below one, nearest first.
function around(all, index) {
  const sides = [all.slice(Math.max(index - NEIGHBOURS, 0), index).reverse(), all.slice(index + 1, index + 1 + NEIGHBOURS)];
  return sides.map((lines) => lines.map((line) => codeOf(line).slice(0, 100)));
}

function sharedStart(one, other) {
  const differs = one.findIndex((text, index) => text !== other[index]);
  return differs < 0 ? one.length : differs;
}

// The lines with this text, each with how many of these neighbours it has. The best match is first.
function matches(all, quote, [above, below]) {
  const scored = all.flatMap((line, index) => {
    if (codeOf(line) !== quote) return [];
    const [up, down] = around(all, index);
    return { line, score: sharedStart(above, up) + sharedStart(below, down) };
  });
  return scored.sort((one, other) => other.score - one.score);
}

// Describes a line so that `findLine` can tell it from equal ones after the file has changed.
function describe(line) {
  const side = sideOf(line);
  const all = linesOf(line.closest(".lines"), side);
  const neighbours = around(all, all.indexOf(line));
  const toBeat = matches(all, codeOf(line), neighbours).find((one) => one.line !== line)?.score ?? -1;
  return { side, line: numberOf(line, side), quote: codeOf(line), neighbours: JSON.stringify(neighbours), toBeat };
}

// The one line that matches better than any other did then. Failing that, an equal line at the same number.
function findLine(lines, { side, line: number, quote, neighbours, toBeat }) {
  const found = matches(linesOf(lines, side), quote, JSON.parse(neighbours));
  const [best, second] = found;
  if (best?.score > Math.max(toBeat, second?.score ?? -1)) return best.line;
  return found.find(({ line }) => numberOf(line, side) === Number(number))?.line;
}

// What an editor holds about the line that it comments on.
function aboutLine(line) {
  const about = describe(line);
  const where = { path: line.closest(".file").dataset.path, side: about.side, line: about.line };
  const label = `Comment on ${about.side === "old" ? "old " : ""}line ${about.line}`;
  return { ...about, path: where.path, label, postTo: `${root.dataset.comments}?${new URLSearchParams(where)}` };
}

function aim(editor, about) {
  Object.assign(editor.dataset, about);
  editor.setAttribute("hx-post", about.postTo);
  editor.elements.text.ariaLabel = about.label;
}

// `about` is stored with the editor's draft, and is all that it takes to make the editor again.
function makeEditor(about) {
  const editor = document.getElementById("editor").content.firstElementChild.cloneNode(true);
  aim(editor, about);
  editor.elements.text.defaultValue = about.saved ?? "";
  editor.elements.quote.value = about.quote ?? "";
  return editor;
}

function openEditor(about, place) {
  const editor = makeEditor(about);
  place(editor);
  htmx.process(editor);
  editor.elements.text.focus();
  editor.scrollIntoView({ block: "nearest" });
}

function commentOn(line) {
  const open = line.querySelector(".editor:not([data-edits])");
  if (open) return open.elements.text.focus();
  // The draft has a name of its own, since the editor's address changes when its line moves.
  openEditor({ ...aboutLine(line), unsent: `comment ${newKey()}` }, (editor) => line.append(editor));
}

function edit(comment, address) {
  const path = comment.closest(".file")?.dataset.path ?? "";
  openEditor({ postTo: address, label: "Comment", path, edits: comment.id, saved: textOf(comment) }, (editor) => comment.after(editor));
}

function close(editor) {
  const from = editor.closest(".line") ?? editor.closest(".lines");
  const hadFocus = editor.contains(document.activeElement);
  remove(nameOf(editor));
  editor.remove();
  if (from && hadFocus) pick(from);
}

export function pick(line) {
  if (line.matches(".line")) line.tabIndex = -1;
  line.focus();
}

// Puts an editor back at its comment or line or, if that is gone, somewhere that is still visible.
function putBack(editor, lines) {
  const { edits, label, quote } = editor.dataset;
  const comment = edits && document.getElementById(edits);
  const home = !edits && lines.isConnected && findLine(lines, editor.dataset);
  editor.querySelector(".muted")?.remove();
  if (home) aim(editor, aboutLine(home));
  else if (!edits) editor.prepend(element("p", { className: "muted small" }, `${label}, which was: ${quote}`));
  if (comment && textOf(comment) !== editor.dataset.saved && !editor.querySelector(".warning")) {
    editor.prepend(element("p", { className: "notice warning" }, `The comment was changed elsewhere to “${textOf(comment)}”.`));
  }
  if (comment) comment.after(editor);
  else if (home) home.append(editor);
  else if (lines.isConnected) lines.firstElementChild.prepend(editor);
  else document.getElementById("review-status").after(editor);
  htmx.process(editor);
}

// Notes what is being typed in `area`, and returns a function that restores it after a redraw.
function remember(area) {
  const focused = document.activeElement;
  const editors = [...area.querySelectorAll(".editor")].map((editor) => [editor, editor.closest(".lines")]);
  return () => {
    for (const [editor, lines] of editors) {
      if (editor.isConnected) continue;
      putBack(editor, lines ?? editor);
      if (editor.contains(focused)) focused.focus({ preventScroll: true });
    }
  };
}

// An agent's link names a line: see kandev/web/review/linked_file.py. Its file's lines may load later.
let linked = Number(new URLSearchParams(location.search).get("line"));
function showLinkedLine() {
  const file = linked && document.readyState === "complete" && document.getElementById(location.hash.slice(1));
  const line = file && file.querySelector(`.line:has(> [data-new="${linked}"])`);
  if (!line) return;
  linked = 0;
  file.querySelector("[data-fold]").ariaExpanded = true;
  line.tabIndex = -1;
  line.focus({ focusVisible: true });
  line.scrollIntoView({ block: "center" });
}
// By then the browser has scrolled to the file.
addEventListener("pageshow", showLinkedLine);

export function keepingEditors(lines, redraw) {
  const focused = lines.contains(document.activeElement);
  const line = focused && document.activeElement.closest(".line");
  const [top, about] = line ? [line.getBoundingClientRect().top, describe(line)] : [];
  const restore = remember(lines);
  redraw();
  restore();
  showLinkedLine();
  if (!focused || lines.contains(document.activeElement)) return;
  const again = line && findLine(lines, about);
  if (again) again.tabIndex = -1;
  (again || lines).focus({ preventScroll: true });
  if (again) document.getElementById("review").scrollBy(0, again.getBoundingClientRect().top - top);
}

// A refresh of the page drops the files that no longer differ.
let restore;
root.addEventListener("htmx:beforeSwap", ({ target }) => target === root && (restore = remember(root)));
root.addEventListener("htmx:afterSwap", ({ target }) => target === root && restore());

root.addEventListener("done", ({ target }) => target.matches(".editor") && close(target));
root.addEventListener("click", ({ target, pointerType }) => {
  if (target.dataset.edit) return edit(target.closest(".comment"), target.dataset.edit);
  if (target.matches("[data-cancel]")) return close(target.form);
  const line = !target.closest(".comment") && target.closest(".line");
  const tapped = pointerType === "touch" || matchMedia("(hover: none)").matches;
  if (line && (target.matches("[data-old], [data-new]") || (tapped && getSelection().isCollapsed))) commentOn(line);
});

root.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (key === "Escape" && target.matches(".editor textarea") && !target.value) close(target.form);
  if (!target.matches(".lines, .line")) return;
  const all = [...target.closest(".lines").querySelectorAll(".line")];
  const next = { ArrowDown: all[all.indexOf(target) + 1], ArrowUp: all[all.indexOf(target) - 1] }[key];
  if (next) pick(next);
  else if (key === "Enter" && target.matches(".line")) commentOn(target);
  else return;
  event.preventDefault();
});

// Reopens the editors that hold unsent text. Each moves to its line once the file's lines have loaded.
for (const [, about] of draftsHere().filter(([, { postTo }]) => postTo)) {
  const editor = makeEditor(about);
  const file = [...root.querySelectorAll(".file")].find(({ dataset }) => dataset.path === about.path);
  putBack(editor, file?.querySelector(".lines") ?? editor);
}
