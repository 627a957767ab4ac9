// Keeps what is typed in every form that posts text, until the server has accepted it. Secrets are never kept.
// On a form, `data-unsent` is "off" or a name to keep it under. `data-rescue` shows its text if the form goes away.

import { load, names, peek, remove, save, user } from "./storage.js";

const bases = new WeakMap(); // of each edited control, the value that it had before
const seen = new WeakMap();
const sending = new Set();
const rescues = new Map();
const otherTabs = new BroadcastChannel(`sent:${user}`);

export const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

// `url` is a notification's address. kandev/web/resending.py has the same rule.
export const isSecret = ({ type, name, value }) =>
  type === "password" || /^url$|-held$/.test(name) || /^\s*(https?:\/\/|\w+:\/\/[^/\s]*:)[^/\s]*@/.test(value);
const isText = ({ type }) => type === "text" || type === "textarea";
const isCheckable = ({ type }) => type === "checkbox" || type === "radio";
const controlsOf = (form) => [...form.elements].filter((one) => one.name && (isText(one) || isCheckable(one) || one.options));
const idOf = (control) => (isCheckable(control) ? `${control.name}=${control.value}` : control.name);
const valueOf = (control) => (isCheckable(control) ? control.checked : control.value);
const baselineOf = ({ form, name }) => form.elements[`baseline:${name}`];

// The name that a form is kept under, if it is kept. A form with a save bar is kept by draft.js.
export function nameOf(form) {
  if (!form?.matches("form:is([method=post], [hx-post]):not([data-draft], [data-unsent=off])")) return;
  const first = controlsOf(form).find((one) => isText(one) || "rescue" in form.dataset);
  const address = form.getAttribute("hx-post") ?? form.getAttribute("action") ?? location.pathname + location.search;
  return first && (form.dataset.unsent ?? `${address} ${first.name}`);
}

function keep({ target }) {
  const { form } = target;
  const name = nameOf(form);
  if (!name) return;
  const fields = {};
  for (const control of controlsOf(form)) {
    const drawn = isCheckable(control) ? control.defaultChecked : (baselineOf(control)?.value ?? control.defaultValue);
    if (control.name === target.name && !bases.has(control)) bases.set(control, drawn);
    // A tick beside `seen` agrees to what was shown then, and not to what is shown later.
    if (!bases.has(control) || isSecret(control) || (control.type === "checkbox" && form.elements.seen)) continue;
    if (valueOf(control) !== bases.get(control)) fields[idOf(control)] = [valueOf(control), bases.get(control), isText(control)];
  }
  if (!Object.keys(fields).length) return remove(name);
  save(name, { fields, page: location.pathname, about: { ...form.dataset } });
  if ("rescue" in form.dataset && !rescues.has(name)) rescues.set(name, null);
}
document.addEventListener("input", keep);
// The browser would cut a long paste short without a word. The server says what is too long.
for (const name of ["paste", "drop"]) document.addEventListener(name, ({ target }) => target.removeAttribute?.("maxlength"));

// Sets a control's value as if it had been typed.
export function type(control, value) {
  control.value = value;
  control.dispatchEvent(new Event("input", { bubbles: true }));
}

function notice(tone, text, discard, ...more) {
  const button = element("button", { type: "button", className: "button", onclick: discard }, "Discard");
  return element("div", { className: `notice unsent ${tone}` }, element("div", { role: "status" }, text, ...more), button);
}

function restore(form, name, controls) {
  const fields = load(name)?.fields ?? {};
  const restored = [];
  const newer = new Map();
  for (const control of controls.filter((one) => idOf(one) in fields)) {
    const [value, base] = fields[idOf(control)];
    const baseline = !isCheckable(control) && baselineOf(control);
    if (control.options && ![...control.options].some((option) => option.value === value)) continue;
    bases.set(control, base);
    if (valueOf(control) === value) continue;
    // With the old baseline, the server asks before it replaces the newer value.
    if (baseline && baseline.value !== base) {
      newer.set(control, baseline.value);
      baseline.value = base;
    }
    control[isCheckable(control) ? "checked" : "value"] = value;
    control.closest("details")?.setAttribute("open", "");
    restored.push(control);
  }
  if (!restored.length) return;
  const key = form.elements.idempotency_key;
  if (key) key.value = load(`key:${name}`) ?? key.value;
  for (const control of restored) control.dispatchEvent(new Event("change", { bubbles: true }));
  // A live update would remove the notice. Emptying such a form discards its draft.
  if (form.closest("[data-live]") || form.querySelector(".unsent")) return;
  const warnings = [...newer.keys()].map(({ labels }) => ` “${labels[0].textContent}” was changed elsewhere since.`);
  const shown = notice(newer.size ? "warning" : "info", ["Your unsent draft is back.", ...warnings].join(""), () => {
    for (const [control, saved] of newer) baselineOf(control).value = saved;
    for (const control of controlsOf(form)) bases.delete(control);
    remove(name);
    form.reset();
    shown.remove();
    restored[0].focus();
  });
  restored[0].closest("form > *").before(shown);
}

// Shows the text of a form that has gone, such as a question that was withdrawn or a deleted task's message box.
function rescue(name, gone) {
  const texts = Object.values((gone && load(name)?.fields) || {}).filter((field) => field[2]);
  if (!texts.length) return rescues.get(name)?.remove();
  if (rescues.get(name)?.isConnected) return;
  const box = element("textarea", { readOnly: true, rows: 2, ariaLabel: "Unsent text" }, texts.map(([text]) => text).join("\n"));
  const said = "This can no longer be sent from here. Copy it if you need it.";
  rescues.set(name, notice("warning", said, () => (remove(name), scan()), box));
  document.getElementById("status").prepend(rescues.get(name));
}

function scan() {
  const present = new Set(sending);
  for (const form of document.forms) {
    const name = nameOf(form);
    if (!name) continue;
    present.add(name);
    const fresh = controlsOf(form).filter((control) => seen.get(control) !== name);
    for (const control of fresh) seen.set(control, name);
    if (fresh.length) restore(form, name, fresh);
  }
  for (const name of rescues.keys()) rescue(name, !present.has(name));
}

// The drafts that were typed on this page, each as its name and its form's `dataset`.
export const draftsHere = () => names().filter((name) => peek(name)?.page === location.pathname).map((name) => [name, peek(name).about]);

function dropSent(name) {
  otherTabs.postMessage([name, load(name)?.fields ?? {}]);
  remove(name);
}

// Another tab has sent the text that this one still shows, so it must not be sent from here too.
otherTabs.onmessage = ({ data: [name, fields] }) => {
  const form = [...document.forms].find((one) => nameOf(one) === name);
  const sent = form ? controlsOf(form).filter((one) => isText(one) && one.name in fields) : [];
  if (!sent.length || sent.some((one) => one.value !== fields[one.name][0])) return;
  form.querySelector(".unsent")?.remove();
  for (const control of sent) type(control, fields[control.name][1]);
  remove(name);
};

// Drops a form's draft once the server has accepted the request.
export function follow(name, xhr) {
  sending.add(name);
  xhr.addEventListener("readystatechange", () => {
    if (xhr.readyState !== XMLHttpRequest.DONE) return;
    if (xhr.status >= 200 && xhr.status < 300 && !xhr.getResponseHeader("Kandev-Refused")) dropSent(name);
    sending.delete(name);
    setTimeout(scan);
  });
}

// A plain form leaves the page. The server names it in a cookie once it has accepted it: see kandev/web/idempotency.py.
addEventListener("submit", ({ target: form, defaultPrevented }) => {
  if (!defaultPrevented && nameOf(form)) save(`key:${nameOf(form)}`, form.elements.idempotency_key?.value);
});
export const cookie = (name) => document.cookie.match(`(?:^|; )${name}=([^;]+)`)?.[1];
const accepted = cookie("kandev_accepted");
const keyName = accepted && names().find((name) => peek(name) === accepted);
if (keyName) [keyName, keyName.replace("key:", "")].forEach(dropSent);
document.cookie = "kandev_accepted=; path=/; max-age=0";

for (const [name, about] of draftsHere()) if ("rescue" in about) rescues.set(name, null);
new MutationObserver(scan).observe(document.body, { subtree: true, childList: true });
// By then the page's other scripts listen for changes.
document.addEventListener("DOMContentLoaded", scan);
