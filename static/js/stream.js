// One event stream for the whole browser, which allows only six connections to an origin.
// Visible windows announce themselves on a channel. The oldest holds the stream, and passes each event on.
// Web Locks would need HTTPS, and some phones have no SharedWorker.

const HEARTBEAT_MS = 1000;
const SILENT_MS = 3500; // after this a window counts as frozen or crashed
const ANSWER_MS = 100;
const RETRY_MS = 5000;
const { events, followed } = document.body.dataset;
const others = new Map();
let channel, id, timer, tickedAt, source, url, retryAt, previous;
let state = ""; // of the stream that this window holds: "down", "refused", or a value that is new for each connection
let heardState;

// Tells this window's scripts. `stale` means that events may have been missed.
const tell = (type, data = {}) => document.dispatchEvent(new CustomEvent("stream", { detail: { type, data } }));
const announce = (more) => channel.postMessage({ id, followed, state, ...more });
const report = (value) => tell(["down", "refused"].includes(value) ? value : "open");

function disconnect() {
  source?.close();
  source = url = heardState = null;
  state = "";
}

function connect(wanted) {
  disconnect();
  url = wanted;
  source = new EventSource(`${url}&window=${id}&replaces=${previous ?? ""}`);
  source.onmessage = ({ data }) => {
    const event = JSON.parse(data);
    announce({ event });
    tell(...event);
  };
  source.onopen = source.onerror = () => {
    state = ["down", `${Math.random()}`, "refused"][source.readyState];
    retryAt = Date.now() + RETRY_MS;
    announce();
    report(state);
  };
}

function elect() {
  const all = [{ id, followed }, ...others.values()];
  if (all.some((one) => one.id < id)) return source && disconnect();
  // The server reads these tasks' agents more often, and sends no other task's messages.
  const tasks = [...new Set(all.map((one) => one.followed))].sort();
  const wanted = `${events}&messages=${tasks.filter(Boolean).join("&messages=")}`;
  // The browser retries a dropped stream by itself, but not one that was refused.
  if (wanted !== url || (state === "refused" && Date.now() > retryAt)) connect(wanted);
}

function tick() {
  // After a freeze of this window, the others have gone on without it.
  if (Date.now() - tickedAt > SILENT_MS) return join();
  tickedAt = Date.now();
  for (const one of others.values()) if (tickedAt - one.heardAt > SILENT_MS) others.delete(one.id);
  announce();
  elect();
  timer = setTimeout(tick, HEARTBEAT_MS);
}

function hear({ data }) {
  const isNew = !others.has(data.id);
  others.set(data.id, { ...data, heardAt: Date.now() });
  if (data.left) others.delete(data.id);
  // A new window may have signed in.
  if (isNew) retryAt = 0;
  if (source ? isNew : data.left) elect();
  if (isNew) announce();
  if (source || !data.state) return;
  previous = data.id;
  if (data.state !== heardState) {
    report((heardState = data.state));
    if (!isNaN(data.state)) tell("stale");
  }
  if (data.event) tell(...data.event);
}

function leave() {
  if (!channel) return;
  clearTimeout(timer);
  disconnect();
  announce({ left: true });
  channel.close();
  channel = null;
  others.clear();
}

function join() {
  leave();
  if (document.hidden || !events) return;
  tickedAt = Date.now();
  id = `${tickedAt}${Math.random()}`;
  channel = new BroadcastChannel("events");
  channel.onmessage = hear;
  announce();
  timer = setTimeout(tick, ANSWER_MS);
}

// htmx has read the page by DOMContentLoaded.
for (const name of ["DOMContentLoaded", "visibilitychange", "resume"]) document.addEventListener(name, join);
document.addEventListener("freeze", leave);
addEventListener("pagehide", leave);
addEventListener("pageshow", ({ persisted }) => persisted && join());
