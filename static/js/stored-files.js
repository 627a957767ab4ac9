// Keeps a form's unsent files, which are too large for storage.js, within the same bounds of user and age.
import { LIFETIME_MS, user } from "./storage.js";

const MAX_BYTES = 100 * 2 ** 20;

const resultOf = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

let database;
async function open() {
  database ??= resultOf(
    Object.assign(indexedDB.open("unsent"), {
      onupgradeneeded: ({ target }) => target.result.createObjectStore("files", { keyPath: "name" }),
    }),
  );
  return (await database).transaction("files", "readwrite").objectStore("files");
}

// Drops what has expired, and the oldest of what does not fit. Resolves to the rest.
async function prune(store) {
  let room = MAX_BYTES;
  return (await resultOf(store.getAll())).sort((a, b) => b.at - a.at).filter(({ name, at, files }) => {
    for (const { size } of files) room -= size;
    const stays = room >= 0 && at > Date.now() - LIFETIME_MS;
    if (!stays) store.delete(name);
    return stays;
  });
}

export async function loadFiles(name) {
  return (await prune(await open())).find((entry) => entry.name === `${user}:${name}`)?.files ?? [];
}

export async function saveFiles(name, files) {
  const store = await open();
  if (files.length) store.put({ name: `${user}:${name}`, at: Date.now(), files });
  else store.delete(`${user}:${name}`);
  await prune(store);
}
