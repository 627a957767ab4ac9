// Writing comments on a diff. A file is one tab stop, in which the arrow keys pick a line.

import { remove } from "./storage.js";
import { draftsHere, element, nameOf } from "./unsent.js";

const root = document.getElementById("changes");

const codeOf = (line) => line.querySelector("code").textContent;
const numberOf = (line, side) => Number(line.querySelector(`[data-${side}]`).dataset[side]);
const sideOf = (line) => (numberOf(line, "new") ? "new" : "old");

const textOf = (comment) => comment.querySelector(".comment-text").textContent;

// `about` is stored with the editor's draft, and is all that it takes to make the editor again.
function makeEditor(about) {
  const editor = document.getElementById("editor").content.firstElementChild.cloneNode(true);
  Object.assign(editor.dataset, about);
  editor.setAttribute("hx-post", about.postTo);
  editor.elements.text.ariaLabel = about.label;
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
  const side = sideOf(line);
  const where = { path: line.closest(".file").dataset.path, side, line: numberOf(line, side) };
  const label = `Comment on ${side === "old" ? "old " : ""}line ${where.line}`;
  const postTo = `${root.dataset.comments}?${new URLSearchParams(where)}`;
  openEditor({ ...where, postTo, label, quote: codeOf(line) }, (editor) => line.append(editor));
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

function nearest(lines, side, number, quote) {
  const distance = (line) => Math.abs(numberOf(line, side) - number);
  const same = [...lines.querySelectorAll(".line")].filter((line) => numberOf(line, side) && codeOf(line) === quote);
  return same.sort((one, other) => distance(one) - distance(other))[0];
}

// Puts an editor back at its comment or line or, if that is gone, somewhere that is still visible.
function putBack(editor, lines) {
  const { edits, side, line } = editor.dataset;
  const comment = edits && document.getElementById(edits);
  const home = !edits && lines.isConnected && nearest(lines, side, line, editor.elements.quote.value);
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

export function keepingEditors(lines, redraw) {
  const focused = lines.contains(document.activeElement);
  const line = focused && document.activeElement.closest(".line");
  const top = line && line.getBoundingClientRect().top;
  const restore = remember(lines);
  redraw();
  restore();
  if (!focused || lines.contains(document.activeElement)) return;
  const again = line && nearest(lines, sideOf(line), numberOf(line, sideOf(line)), codeOf(line));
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
