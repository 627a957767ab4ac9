// The browser's storage for unsent input: apart for each user, and bounded in age and size.

export const user = document.body.dataset.user;
export const LIFETIME_MS = 30 * 24 * 3600 * 1000;
const MAX_CHARACTERS = 2_000_000;
const PREFIX = `unsent:${user}:`;
// What this tab wrote. Another tab may have its own draft of the same form, which the ids tell apart.
const written = new Map();
const ids = new Map();
const unstored = new Set();

// Storage may be full or turned off.
function attempt(action) {
  try {
    return action();
  } catch {}
}

const read = (key) => attempt(() => JSON.parse(localStorage[key]));
const keys = (prefix) => attempt(() => Object.keys(localStorage).filter((key) => key.startsWith(prefix))) ?? [];
export const names = () => keys(PREFIX).map((key) => key.slice(PREFIX.length));

// Drops what has expired, and the oldest of what does not fit.
function prune(room) {
  for (const [at, key] of keys("unsent:").map((key) => [read(key)?.at ?? 0, key]).sort(([a], [b]) => b - a)) {
    room -= key.length + localStorage[key].length;
    if (room < 0 || at < Date.now() - LIFETIME_MS) localStorage.removeItem(key);
  }
}

function write(entry, name) {
  const text = JSON.stringify(entry);
  attempt(() => localStorage.removeItem(PREFIX + name));
  const fits = text.length < MAX_CHARACTERS / 2;
  if (fits && text.length > 10_000) prune(MAX_CHARACTERS - text.length);
  unstored[fits && attempt(() => (localStorage[PREFIX + name] = text)) ? "delete" : "add"](name);
}

export const peek = (name) => (written.get(name) ?? read(PREFIX + name))?.data;

// Reads a draft to go on with it.
export function load(name) {
  const entry = written.get(name) ?? read(PREFIX + name);
  if (entry) ids.set(name, entry.id);
  return entry?.data;
}

export function save(name, data) {
  if (!user) return;
  if (!ids.has(name)) ids.set(name, Math.random());
  written.set(name, { id: ids.get(name), at: Date.now(), data });
  write(written.get(name), name);
}

// Removes the draft that this tab loaded or saved, but not another tab's.
export function remove(name) {
  if (ids.has(name) && read(PREFIX + name)?.id === ids.get(name)) localStorage.removeItem(PREFIX + name);
  for (const known of [written, ids, unstored]) known.delete(name);
}

// Another tab has taken this tab's draft further, or sent it.
addEventListener("storage", ({ key, newValue, oldValue }) => {
  const name = key?.startsWith(PREFIX) && key.slice(PREFIX.length);
  if (name && JSON.parse(newValue ?? oldValue).id === ids.get(name)) written.delete(name);
});
addEventListener("pagehide", () => written.forEach(write));
addEventListener("beforeunload", (event) => unstored.size && event.preventDefault());
prune(MAX_CHARACTERS);
