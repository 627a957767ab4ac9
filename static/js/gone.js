// Acts on the answer to a recheck. A page whose subject is deleted or forbidden gives way to the reason.
// It is only hidden, so it comes back as it was after a new sign-in. Loaded when it is first needed.
import { ask, wakeAll } from "./live.js";
import { toast } from "./shell.js";
import { user } from "./storage.js";

const { body } = document;
const main = document.getElementById("main");
const dialog = document.getElementById("dialog");
const TEXT = "textarea, input:is(:not([type]), [type=text], [type=url], [type=email], [type=number])";
let notice, title, hadDialog;

const parse = async (answer) => new DOMParser().parseFromString(await answer.text(), "text/html");
const isGone = (answer) => answer.headers.has("Kandev-Gone");

export async function show(answer) {
  if (isGone(answer)) return hide(await parse(answer));
  if (notice) restore();
  if (answer.status === 204) return wakeAll();
  const fresh = await parse(answer);
  await checkDialog();
  body.dataset.version = fresh.body.dataset.version;
  dropRows(fresh);
  wakeAll();
}

// The text of each field that the person has changed. A redrawn form holds its saved values in `baseline:` fields.
function typedText() {
  return [...document.querySelectorAll(`:is(#main, #dialog[open]) :is(${TEXT})`)].flatMap((field) => {
    const saved = field.form?.elements[`baseline:${field.name}`]?.value ?? (field.matches("textarea") ? "" : field.defaultValue);
    const label = field.labels[0]?.textContent ?? field.ariaLabel ?? "Text";
    return field.value.trim() && field.value !== saved && !field.readOnly ? [[label.trim(), field.value]] : [];
  });
}

function hide(fresh) {
  const problem = fresh.querySelector("#problem > div");
  if (!notice) {
    notice = fresh.querySelector("main");
    notice.id = "gone";
    const kept = fresh.querySelector("#typed").content.firstElementChild;
    const blank = kept.lastElementChild;
    const texts = typedText();
    for (const [label, text] of texts) {
      const field = blank.cloneNode(true);
      field.firstElementChild.textContent = label;
      field.lastElementChild.value = text;
      blank.before(field);
    }
    blank.remove();
    if (texts.length) problem.after(kept);
    [title, hadDialog] = [document.title, dialog.open];
    dialog.close();
    main.hidden = true;
    main.after(notice);
    notice.focus();
  } else if (notice.querySelector("#problem > div").textContent !== problem.textContent) {
    notice.querySelector("#problem > div").replaceWith(problem);
  }
  // Whoever has signed in since must not read it.
  const typed = notice.querySelector("#problem > section");
  if (typed) typed.hidden = ![undefined, user].includes(fresh.body.dataset.user);
  // The page waits here with its text while the person signs in.
  if (notice.querySelector("textarea")) notice.querySelector("[data-sign-in]")?.setAttribute("target", "_blank");
  body.dataset.gone = "";
  document.title = fresh.title;
}

function restore() {
  notice.remove();
  notice = null;
  delete body.dataset.gone;
  main.hidden = false;
  document.title = title;
  if (hadDialog) dialog.showModal();
}

// A dialog may be about something else than its page, such as one card of the board.
async function checkDialog() {
  const { from } = dialog.dataset;
  const answer = dialog.open && from && (await ask(from));
  if (!answer || !isGone(answer)) return;
  const reason = (await parse(answer)).querySelector("#problem p").textContent.trim();
  if (!dialog.open || dialog.dataset.from !== from) return;
  if (!dialog.querySelector(TEXT)) dialog.close();
  for (const button of dialog.querySelectorAll("form button:not([data-close])")) button.disabled = true;
  toast(reason);
}

// Removes the rows of a list that the fresh page no longer has. A live part redraws its own.
function dropRows(fresh) {
  const rows = (root) => [...root.querySelectorAll("main .rows > li:has(strong)")].filter((row) => !row.closest("[data-live]"));
  const key = (row) => row.querySelector("a")?.getAttribute("href") ?? row.querySelector("strong").textContent;
  const left = new Set(rows(fresh).map(key));
  for (const row of rows(document).filter((one) => !left.has(key(one)))) {
    (row.parentElement.childElementCount > 1 ? row : row.parentElement).remove();
  }
}
