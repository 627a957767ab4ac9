// One event stream for the tab, closed while the tab is hidden: a browser allows only six to an origin.
// An element lists the events that concern it in `data-live`, and may narrow them with `data-live-for="key=value"`.
// It gets a `live` event (for `hx-trigger="live"`) on each of them, and after any gap in the stream.

const offline = document.getElementById("offline");
const subscribed = new Set();
const due = new Set();
let source, retry, warning;

const listeners = () => [...document.querySelectorAll("[data-live]")];

function wake(element) {
  if (due.has(element)) return;
  due.add(element);
  setTimeout(() => {
    due.delete(element);
    element.dispatchEvent(new Event("live"));
  }, Number(element.dataset.liveDelay ?? 40));
}

function dispatch({ type, data }) {
  for (const element of listeners()) {
    const [key, value] = (element.dataset.liveFor ?? "").split("=");
    const about = JSON.parse(data)[key] ?? value;
    if (element.dataset.live.split(" ").includes(type) && about === value) wake(element);
  }
}

function listen() {
  for (const name of listeners().flatMap((element) => element.dataset.live.split(" "))) {
    if (!subscribed.has(name)) source?.addEventListener(name, dispatch);
    subscribed.add(name);
  }
}

function disconnect() {
  clearTimeout(retry);
  source?.close();
  source = null;
  subscribed.clear();
}

function connect() {
  disconnect();
  if (document.hidden || !document.body.dataset.events || !listeners().length) return;
  source = new EventSource(document.body.dataset.events);
  source.addEventListener("stale", () => listeners().forEach(wake));
  source.onopen = () => {
    warning = clearTimeout(warning);
    offline.hidden = true;
    document.body.dataset.connected = "";
    document.dispatchEvent(new Event("connected"));
  };
  source.onerror = () => {
    delete document.body.dataset.connected;
    warning ??= setTimeout(() => (offline.hidden = false), 3000);
    // The browser retries a dropped stream by itself, but not one that was refused.
    if (source.readyState === EventSource.CLOSED) retry = setTimeout(connect, 5000);
  };
  listen();
}

// The user's own action shows even while the stream is down.
document.addEventListener("done", () => listeners().forEach(wake));
// Also refresh after a conflict, to show what caused it.
document.addEventListener("htmx:responseError", ({ detail }) => detail.xhr.status === 409 && listeners().forEach(wake));
document.addEventListener("visibilitychange", connect);
document.addEventListener("htmx:afterSettle", listen);
addEventListener("pagehide", disconnect);
addEventListener("pageshow", ({ persisted }) => persisted && connect());
// htmx has read the page by then.
document.addEventListener("DOMContentLoaded", connect);
