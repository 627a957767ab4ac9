// Gives each POST from htmx or a script the key that makes a repeat harmless: see kandev/web/idempotency.py.
// Keys depend on a request's address and content, not on its element, so they outlast live updates and closed dialogs.
import { toast } from "./shell.js";
import { load, remove, save, user } from "./storage.js";
import { cookie, follow, nameOf } from "./unsent.js";

const FIELD = "idempotency_key";
const TOKEN = "csrfmiddlewaretoken";
const ALREADY_DONE = "Kandev had received this already, so it was not done a second time.";
// The keys of requests that have not succeeded yet.
const unanswered = new Map();
const inMemory = {
  load: (name) => unanswered.get(name),
  save: (name, key) => unanswered.set(name, key),
  remove: (name) => unanswered.delete(name),
};
const sending = new WeakSet();
// The last success, until the page shows it. A second tap before then is the same request.
let unshown;

// `crypto.randomUUID` needs HTTPS.
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

function identify(url, fields) {
  const content = [...fields].filter(([name]) => name !== FIELD && name !== TOKEN);
  return JSON.stringify([url, content.map(([name, value]) => [name, value instanceof File ? value.size : value])]);
}

// A sign-in changes the CSRF token, so send the current one. The server refuses it if the user has changed too.
function addToken(fields) {
  const [token, pageUser] = [cookie("kandev_csrf"), fields.get("page_user") ?? user];
  if (!token || !pageUser) return;
  fields.set(TOKEN, token);
  fields.set("page_user", pageUser);
}
document.addEventListener("formdata", ({ formData }) => formData.has(TOKEN) && addToken(formData));

// Adds the key to an opened request. A `draft` survives a reload, so its key does too. A script may bring its own key.
export function addKey(xhr, url, fields, { draft, own = fields.get(FIELD) } = {}) {
  addToken(fields);
  const request = identify(url, fields);
  const [store, name] = draft ? [{ load, save, remove }, `key:${draft}`] : [inMemory, request];
  const earlier = own ?? store.load(name);
  const key = earlier ?? (unshown?.request === request ? unshown.key : newKey());
  unshown = null;
  store.save(name, key);
  xhr.setRequestHeader("Idempotency-Key", key);
  xhr.addEventListener("readystatechange", () => {
    if (xhr.readyState !== XMLHttpRequest.DONE) return;
    const succeeded = xhr.status >= 200 && xhr.status < 300;
    // A user who sends it again after being told that the outcome is unknown wants it done, so drop the key.
    if (succeeded || xhr.getResponseHeader("Kandev-Refused") === "outcome_unknown") store.remove(name);
    const leaving = xhr.getResponseHeader("HX-Redirect") !== null;
    if (xhr.status === 204 || leaving) unshown = { request, key, leaving };
    if (earlier && xhr.getResponseHeader("Idempotent-Replayed")) setTimeout(toast, 0, ALREADY_DONE, "info");
  });
}

// Marks the last success as shown. A script that shows its own success calls this.
export const shown = () => (unshown = null);

document.addEventListener("htmx:beforeSend", ({ detail: { elt, xhr, requestConfig } }) => {
  if (requestConfig.verb !== "post") return;
  const draft = requestConfig.triggeringEvent?.type === "submit" && nameOf(elt);
  addKey(xhr, requestConfig.path, requestConfig.formData, { draft, own: null });
  if (draft) follow(draft, xhr);
  sending.add(elt);
  xhr.addEventListener("loadend", () => sending.delete(elt));
});

// htmx would hold a second press back until the answer, and then send it with a new key and whatever the form holds.
document.addEventListener("htmx:confirm", (event) => {
  const { elt, triggeringEvent } = event.detail;
  if (sending.has(elt) && elt.matches("form, button") && ["submit", "click"].includes(triggeringEvent?.type)) event.preventDefault();
});

document.addEventListener("htmx:afterSwap", () => unshown?.leaving || shown());
document.addEventListener("input", shown, true);

// Back restores a form with its old key. A form without fields would then count as a repeat, so it gets a new key.
addEventListener("pageshow", ({ persisted }) => {
  shown();
  if (!persisted && performance.getEntriesByType("navigation")[0]?.type !== "back_forward") return;
  for (const input of document.getElementsByName(FIELD)) {
    if (!input.form.querySelector("input:not([type=hidden]), select, textarea")) input.value = newKey();
  }
});
