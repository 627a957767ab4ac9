// What every page shares: toasts, the dialog, menus, and what a failed request shows.

const TOAST_MS = 5000;
export const ACTION_MS = 15000; // for a toast with a button or a link
const UNREACHABLE = "Kandev cannot be reached. Check the connection and try again.";
const dialog = document.getElementById("dialog");
const toasts = document.getElementById("toasts");

export function toast(text, tone = "error", milliseconds = TOAST_MS) {
  const notice = document.getElementById("toast").content.firstElementChild.cloneNode(true);
  notice.classList.add(tone);
  notice.firstElementChild.textContent = text;
  if (text === UNREACHABLE) notice.dataset.unreachable = performance.now();
  // A modal dialog would cover it.
  if (dialog.open) {
    dialog.querySelector(":scope > .notice")?.remove();
    notice.role = "alert";
    dialog.prepend(notice);
  } else toasts.replaceChildren(notice);
  fade(notice, milliseconds);
  return notice;
}

// Shows the toast from a response's `HX-Trigger` header. A toast with a link stays longer.
export function serverToast({ value, tone = "success", link }) {
  const notice = toast(value, tone, link ? ACTION_MS : TOAST_MS);
  if (!link) return;
  const action = Object.assign(document.createElement("a"), { href: link.url, textContent: link.text });
  action.className = "button quiet action";
  notice.lastElementChild.before(action);
}

function fade(notice, milliseconds) {
  if (!notice.classList.contains("error")) setTimeout(() => notice.remove(), milliseconds);
}
[...toasts.children].forEach((notice) => fade(notice, TOAST_MS));

// Why a request failed, in words.
export function failure(xhr) {
  if (!xhr.status) return UNREACHABLE;
  if (xhr.status === 413) return "That is too large to send. Shorten it and try again.";
  if (xhr.getResponseHeader("Content-Type")?.startsWith("text/plain")) return xhr.responseText;
  return `Kandev answered with error ${xhr.status}. Try again.`;
}

// A form that shows its own failures has `data-quiet`. A live refresh is silent, since the next one fixes it.
function showFailure({ detail: { elt, xhr, requestConfig } }) {
  if (elt.closest("[data-quiet]") || requestConfig.triggeringEvent?.type === "live") return;
  toast(failure(xhr));
}
document.addEventListener("htmx:responseError", showFailure);
document.addEventListener("htmx:sendError", showFailure);
// Removes "cannot be reached" notices after any response. The action still failed, so each stays long enough to be read.
function clearUnreachable() {
  for (const notice of document.querySelectorAll("[data-unreachable]")) {
    setTimeout(() => notice.remove(), Number(notice.dataset.unreachable) + TOAST_MS - performance.now());
  }
}
document.addEventListener("connected", clearUnreachable);
document.addEventListener("htmx:afterOnLoad", clearUnreachable);

document.addEventListener("htmx:afterSwap", ({ detail: { target } }) => {
  if (target === dialog && !dialog.open) dialog.showModal();
  if (target.id === "waiting") {
    const count = Number(target.dataset.count);
    document.title = (count ? `(${count}) ` : "") + document.title.replace(/^\(\d+\) /, "");
  }
});
document.addEventListener("done", ({ target }) => dialog.contains(target) && dialog.close());
document.addEventListener("close-dialog", () => dialog.close());
document.addEventListener("toast", ({ detail }) => serverToast(detail));

document.addEventListener("click", (event) => {
  const { target } = event;
  target.closest("[data-dismiss]")?.parentElement.remove();
  if (target.closest("dialog [data-close]")) {
    event.preventDefault();
    dialog.close();
  }
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(target) || target.closest("a, button")) menu.open = false;
  }
});

document.addEventListener("keydown", (event) => {
  const menu = document.querySelector(".menu[open]");
  if (event.key === "Escape" && menu) {
    menu.open = false;
    menu.firstElementChild.focus();
  }
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.form) {
    event.preventDefault();
    event.target.form.requestSubmit(event.target.form.querySelector("button.primary"));
  }
});
