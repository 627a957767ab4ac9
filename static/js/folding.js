// Tidies a transcript's tool calls: a call and its permission become one line, and a run of calls folds into one.

const RUN = 3;
const opened = new Set(); // the runs that the reader unfolded, by their first message

// Returns the duplicate lines to hide: an allowed permission, or the call of any other permission.
function duplicates(list) {
  const hidden = new Set();
  const calls = new Map([...list.querySelectorAll(":scope > .is-tool_call")].map((call) => [call.dataset.call, call]));
  for (const permission of list.querySelectorAll(":scope > .is-permission")) {
    const call = calls.get(permission.dataset.call);
    if (!call) continue;
    const allowed = permission.querySelector("[data-allowed]");
    hidden.add(allowed ? permission : call);
    if (allowed) call.querySelector("summary").dataset.verdict = allowed.querySelector(".chip").textContent;
  }
  return hidden;
}

function runsOf(messages) {
  const runs = [[]];
  for (const message of messages) {
    // A call that is still going, or that created a task, stays in sight.
    if (message.matches(".is-tool_call, .is-thought") && !message.querySelector("summary .spinner, .created")) runs.at(-1).push(message);
    else runs.push([]);
  }
  return runs.filter((run) => run.filter((message) => message.matches(".is-tool_call")).length >= RUN);
}

function heading(list, run) {
  const [{ id }] = run;
  let button = document.getElementById(`run-${id}`);
  if (!button) {
    button = Object.assign(document.createElement("button"), { id: `run-${id}`, className: "run" });
    button.onclick = () => {
      if (!opened.delete(id)) opened.add(id);
      foldCalls(list);
    };
  }
  if (button.nextElementSibling !== run[0]) run[0].before(button);
  const calls = run.filter((message) => message.matches(".is-tool_call"));
  const failed = calls.filter((call) => call.querySelector("summary .error")).length;
  const words = `${calls.length} tool calls${failed ? `, ${failed} failed` : ""}`;
  if (button.textContent !== words) button.textContent = words;
  button.ariaExpanded = opened.has(id);
  return button;
}

export function foldCalls(list) {
  const hidden = duplicates(list);
  const messages = [...list.querySelectorAll(":scope > .message")];
  const inRun = new Set();
  const headings = runsOf(messages.filter((message) => !hidden.has(message))).map((run) => {
    // A run starts unfolded if the reader has opened one of its calls.
    if (!document.getElementById(`run-${run[0].id}`) && run.some((one) => one.querySelector("[open]"))) opened.add(run[0].id);
    for (const message of run) (opened.has(run[0].id) ? inRun : hidden).add(message);
    return heading(list, run);
  });
  for (const button of list.querySelectorAll(":scope > .run")) if (!headings.includes(button)) button.remove();
  for (const message of messages) {
    message.classList.toggle("folded", hidden.has(message));
    message.classList.toggle("in-run", inRun.has(message));
  }
}
