// An element lists the events that concern it in `data-live`, and may narrow them with `data-live-for="key=value"`.
// It gets a `live` event (for `hx-trigger="live"`) on each of them, and after any gap in the stream.

const { body } = document;
const offline = document.getElementById("offline");
const due = new Set();
let warning, checking;

const listeners = () => [...document.querySelectorAll("[data-live]")];

function wake(element) {
  if (due.has(element)) return;
  due.add(element);
  setTimeout(() => {
    due.delete(element);
    if (!("gone" in body.dataset)) element.dispatchEvent(new Event("live"));
  }, Number(element.dataset.liveDelay ?? 40));
}

export const wakeAll = () => listeners().forEach(wake);

// Asks whether the page's address still shows this person anything: see kandev/web/rechecking.py.
export const ask = (url) => fetch(url, { headers: { "Kandev-Recheck": body.dataset.version }, cache: "no-store" });

function recheck() {
  checking ??= setTimeout(async () => {
    checking = null;
    try {
      const answer = await ask(document.querySelector("[data-address]")?.dataset.address ?? location.href);
      if (answer.status === 200 || (answer.ok && "gone" in body.dataset)) await (await import("./gone.js")).show(answer);
    } catch {
      // Kandev cannot be reached. The stream reports a gap when it is back.
    }
  }, 300);
}

document.addEventListener("stream", ({ detail: { type, data } }) => {
  if (type === "open") {
    warning = clearTimeout(warning);
    offline.hidden = true;
    body.dataset.connected = "";
    document.dispatchEvent(new Event("connected"));
  } else if (type === "down" || type === "refused") {
    delete body.dataset.connected;
    warning ??= setTimeout(() => (offline.hidden = false), 3000);
  }
  if (/deleted$|^(stale|refused|user.access.updated)$/.test(type) || (type === "open" && "gone" in body.dataset)) recheck();
  for (const element of listeners()) {
    const [key, value] = (element.dataset.liveFor ?? "").split("=");
    if (type === "stale" || (element.dataset.live.split(" ").includes(type) && (data[key] ?? value) === value)) wake(element);
  }
});

document.addEventListener("htmx:afterSwap", ({ detail: { target, xhr, requestConfig } }) => {
  if (target.id === "dialog" && (requestConfig.verb === "get" || !target.open)) target.dataset.from = xhr.responseURL;
}, true);
// The user's own action shows even while the stream is down.
document.addEventListener("done", wakeAll);
document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  // Also refresh after a conflict, to show what caused it.
  if (xhr.status === 409) wakeAll();
  if ([401, 403, 404].includes(xhr.status)) recheck();
});
