// Drives a page's `<form data-draft>`. The server merges each draft with what is saved and draws the form again;
// this sends one request at a time, so responses arrive in order, and keeps what is typed meanwhile.
// The form gets a `draft:drawn` event whenever its values were set from here.

import { ACTION_MS, failure, toast } from "./shell.js";
import { hold } from "./steady.js";
import { load, peek, remove, save } from "./storage.js";
import { element, isSecret } from "./unsent.js";

const BASELINE = "baseline:";
const TIMEOUT_MS = 30_000;
const REDRAW = { redraw: "live" };
const WORDS = {
  clean: "No changes",
  unsaved: "Unsaved changes",
  conflict: "Unsaved changes. One was also changed elsewhere.",
  saving: "Saving…",
  saved: "Changes saved",
  failed: "",
};

const form = document.querySelector("form[data-draft]");
const byId = (id) => document.getElementById(id);
let waiting = [];
let inFlight; // the request that awaits its response
let outcome = byId("save-bar").dataset.state === "failed" ? "failed" : ""; // of the last save, until the next edit
let reasons = byId("save-alert").dataset.reasons;
let leaving = false;
const STORED = `draft:${location.pathname}`;
// The form as it was left with unsaved changes, until the server has merged it with what is saved now.
let left;
const thisTab = (sessionStorage.tab ??= String(Math.random()));

const isCheckable = (control) => control.type === "checkbox" || control.type === "radio";
const controls = () => [...form.querySelectorAll("input, select, textarea")].filter(({ name }) => name);
// The open `<details>` sections whose fields have not been drawn yet.
const unloadedSections = () => form.querySelectorAll("details[open] [data-folded]");
const baselineInputs = () => controls().filter(({ name }) => name.startsWith(BASELINE));
const baselines = () => new Map(baselineInputs().map(({ name, value }) => [name.slice(BASELINE.length), value]));

function valuesOf(control, drawn) {
  if (isCheckable(control)) return (drawn ? control.defaultChecked : control.checked) ? [control.value] : [];
  if (!control.options) return [drawn ? control.defaultValue : control.value];
  const chosen = [...control.options].filter((option) => (drawn ? option.defaultSelected : option.selected));
  return (chosen.length || control.multiple ? chosen : [...control.options].slice(0, 1)).map(({ value }) => value);
}

// Each field's value as text, in the form of its baseline: as it is now, or as the server drew it.
function read({ drawn = false } = {}) {
  const lists = new Map([...baselines().keys()].map((name) => [name, []]));
  for (const control of controls()) lists.get(control.name)?.push(...valuesOf(control, drawn));
  return new Map([...lists].map(([name, list]) => [name, list.sort().join("\n")]));
}

function write(values) {
  for (const control of controls().filter(({ name }) => values.has(name))) {
    const text = values.get(control.name);
    const has = ({ value }) => text.split("\n").includes(value);
    if (isCheckable(control)) control.checked = has(control);
    else if (control.multiple) for (const option of control.options) option.selected = has(option);
    // Setting the same text would move the caret.
    else if (control.value !== text) control.value = text;
  }
  form.dispatchEvent(new Event("draft:drawn", { bubbles: true }));
}

const differing = (values, others) => new Map([...values].filter(([name, text]) => others.get(name) !== text));
const drafts = () => differing(read(), baselines());
const isSave = (request) => request && !request.values;
const isSaving = () => [inFlight, ...waiting].some(isSave);

// Stores the form as it would be sent. A `null` stands for a secret, and for the page's value of that field.
function store(openIn = thisTab) {
  const entries = controls().flatMap((control) => {
    const withheld = isSecret(control) || /^(csrfmiddlewaretoken|idempotency_key)$/.test(control.name);
    return valuesOf(control).map((value) => [control.name, withheld ? null : value]);
  });
  left = null;
  save(STORED, { entries, openIn, hadSecret: controls().some(({ type, value }) => type === "password" && value) });
}

function show() {
  const changed = drafts();
  if (changed.size) store();
  else if (!left) remove(STORED);
  for (const mark of form.querySelectorAll("[data-drafts]")) {
    mark.hidden = !mark.dataset.drafts.split(" ").some((name) => changed.has(name));
  }
  let state = outcome === "saved" ? "saved" : "clean";
  if (changed.size) state = form.querySelector("[data-conflict]") ? "conflict" : "unsaved";
  if (changed.size && outcome === "failed") state = "failed";
  if (isSaving()) state = "saving";
  byId("save-bar").dataset.state = state;
  say("save-status", WORDS[state]);
  say("save-alert", state === "failed" ? `Not saved. ${reasons}` : state === "saving" ? "" : reasons);
}

function say(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

// `values` asks for the form to be drawn again. A request without them saves.
function request(values, focus) {
  if (values === REDRAW && waiting.length) return;
  waiting.push({ values, focus });
  show();
  if (!inFlight) send();
}

async function send() {
  while ((inFlight = waiting.shift())) {
    inFlight.sent = read();
    inFlight.baselines = baselines();
    // A failure is dealt with in `htmx:afterRequest`.
    await htmx.ajax("POST", location.href, { source: form, swap: "morph", values: inFlight.values }).catch(() => {});
  }
  show();
}

function on(name, handle) {
  form.addEventListener(name, (event) => event.target === form && inFlight && handle(event.detail));
}

on("htmx:configRequest", (config) => {
  config.timeout = TIMEOUT_MS;
  // A control that is disabled for now still holds a draft.
  for (const control of controls().filter(({ disabled, name }) => disabled && inFlight.sent.has(name))) {
    for (const value of valuesOf(control)) config.formData.append(control.name, value);
  }
  inFlight.restores = inFlight.values === REDRAW && left;
  if (inFlight.restores) {
    const { formData } = config;
    const entries = left.entries.map(([name, value]) => [name, value ?? formData.get(name) ?? ""]);
    for (const name of new Set(formData.keys())) if (name !== "redraw") formData.delete(name);
    for (const entry of entries) formData.append(...entry);
  }
  for (const { dataset } of unloadedSections()) config.formData.append("unfolded", dataset.folded);
});

on("htmx:beforeSwap", () => {
  inFlight.typed = differing(read(), inFlight.sent);
});

on("htmx:afterSwap", () => {
  const { typed, sent, focus } = inFlight;
  const answer = byId("save-bar").dataset.answer;
  write(new Map([...read({ drawn: true }), ...typed]));
  // The server has not seen what was typed meanwhile, so those fields keep the baselines that the user saw.
  for (const input of baselineInputs()) {
    const name = input.name.slice(BASELINE.length);
    if (typed.has(name)) input.value = (answer === "saved" ? sent : inFlight.baselines).get(name);
  }
  if (inFlight.restores) {
    left = null;
    for (const name of drafts().keys()) controls().find((one) => one.name === name)?.closest("details")?.setAttribute("open", "");
    const secrets = inFlight.restores.hadSecret ? " Secrets are not kept, so enter them again." : "";
    if (drafts().size || secrets) toast(`${drafts().size ? "Your unsaved changes are back." : ""}${secrets}`, secrets ? "error" : "info");
  }
  // Drop saves that were queued before the user could see this refusal.
  if (answer === "failed") waiting = waiting.filter((next) => !isSave(next));
  // The next save overrides the conflict, so pause the button: a double click must not do that.
  if (answer === "failed") hold(byId("save"));
  if (typed.size) request(REDRAW);
  if (isSave(inFlight)) [outcome, reasons] = [answer, ""];
  else if (outcome === "failed" && !drafts().size) [outcome, reasons] = ["", ""];
  reasons = byId("save-alert").dataset.reasons || reasons;
  reveal(answer === "failed");
  if (focus) controls().find((control) => control.name === focus && (control.type !== "radio" || control.checked))?.focus();
});

on("htmx:afterRequest", ({ successful, xhr }) => {
  if (!successful && unloadedSections().length) {
    toast(failure(xhr));
    for (const body of unloadedSections()) body.closest("details").open = false;
  }
  if (successful || inFlight.values === REDRAW) return;
  outcome = "failed";
  reasons = `${failure(xhr)} Your changes are still here.`;
  // The save may have gone through with only its answer lost.
  if (isSave(inFlight)) request(REDRAW);
});

function reveal(scroll) {
  const problems = [...form.querySelectorAll("[data-conflict], .field-error")];
  for (const problem of problems) problem.closest("details")?.setAttribute("open", "");
  if (scroll) problems[0]?.scrollIntoView({ block: "center" });
}

form.dataset.quiet = "";
form.dataset.keep = "data-quiet data-keep";

form.addEventListener("submit", (event) => {
  const { name, value } = event.submitter ?? {};
  leaving = Boolean(event.submitter?.hasAttribute("formaction"));
  if (leaving) return;
  event.preventDefault();
  if (name) {
    outcome = reasons = "";
    request({ [name]: value }, value);
  } else if (!waiting.some(isSave)) request();
});

form.addEventListener("input", () => {
  outcome = reasons = "";
  show();
});
form.addEventListener("change", ({ target }) => target.matches("[data-redraw]") && request(REDRAW));
const unfold = () => unloadedSections().length && request(REDRAW);
form.addEventListener("toggle", unfold, true);
form.addEventListener("live", ({ target }) => target === form && request(REDRAW));

form.addEventListener("click", ({ target }) => {
  if (!target.closest("#discard") || isSaving()) return;
  outcome = reasons = "";
  write(baselines());
  byId("save").focus({ preventScroll: true });
  request(REDRAW);
  show();
});

addEventListener("beforeunload", (event) => {
  if (!leaving && drafts().size) event.preventDefault();
});

addEventListener("pagehide", () => drafts().size && store(null));

function restore() {
  left = load(STORED);
  request(REDRAW);
}

// Changes that another tab still shows must not be saved from this one unasked. That tab may also have crashed.
function offerToRestore() {
  const notice = toast("This page has unsaved changes in another tab.", "info", ACTION_MS);
  const onclick = () => (notice.remove(), write(baselines()), restore());
  notice.lastElementChild.before(element("button", { className: "button quiet action", onclick }, "Bring them here"));
}

show();
const openIn = peek(STORED)?.openIn;
if (openIn === null || openIn === thisTab) restore();
else if (openIn) offerToRestore();
unfold();
