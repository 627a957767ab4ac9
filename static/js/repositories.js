// Completes a repository's folder and branch, and shows how far a clone is.

const isPath = (typed) => /^\s*["']?[/~]/.test(typed);
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// These are only aids, so a request that fails changes nothing.
const ask = (url) => fetch(url).then((answer) => (answer.ok ? answer.json() : null)).catch(() => null);

document.addEventListener("input", async ({ target }) => {
  const [folders, typed] = [target.list, target.value];
  // An address may hold a password, so it never goes into a query string.
  if (!folders?.dataset.suggestions || !isPath(typed)) return;
  await pause(100);
  if (target.value !== typed) return;
  const found = await ask(`${folders.dataset.suggestions}?${new URLSearchParams({ path: typed })}`);
  if (!found || target.value !== typed) return;
  folders.replaceChildren(
    ...found.folders.map(({ path, is_repository }) => (is_repository ? new Option("Git repository", path) : new Option("", `${path}/`))),
  );
  document.getElementById("branches").replaceChildren(...found.branches.map((name) => new Option("", name)));
});

document.addEventListener("submit", async ({ target: form }) => {
  const status = form.querySelector("[data-progress]");
  if (!status || status.textContent || !/^[^/]*:/.test(form.elements.local_path.value)) return;
  let waiting = true;
  form.addEventListener("htmx:afterRequest", () => (waiting = false), { once: true });
  addEventListener("pagehide", () => (waiting = false), { once: true });
  status.textContent = "Cloning…";
  while (waiting && status.isConnected) {
    const { progress } = (await ask(status.dataset.progress)) ?? {};
    if (progress) status.textContent = `Cloning… ${progress}`;
    await pause(500);
  }
  status.textContent = "";
});
