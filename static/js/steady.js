// Live updates can move rows just before a tap. So the submit buttons in a `data-steady` list ignore presses until they
// have stayed in one place for a moment: a press meant for one row never acts on another.

const STEADY_MS = 1000;
const NEAR_PX = 4;
const positions = new WeakMap();
const timers = new WeakMap();
const steady = new WeakSet();
let changed = false;

const held = new Set();
const inLists = () => [...document.querySelectorAll("[data-steady] button")].filter((one) => one.form && one.type === "submit");
const buttons = () => [...inLists(), ...held];

// Pauses a button that has not moved, but now does something else.
export function hold(button) {
  held.add(button);
  positions.delete(button);
  checkPositions();
}

// Marks a waiting button with `aria-disabled`, which unlike `disabled` keeps the focus.
function show(button) {
  const waits = steady.has(button) ? null : "true";
  if (button.ariaDisabled !== waits) button.ariaDisabled = waits;
}

function checkPositions() {
  changed = false;
  for (const button of buttons()) {
    const [before, now] = [positions.get(button), button.getBoundingClientRect()];
    if (before && Math.hypot(now.x - before.x, now.y - before.y) < NEAR_PX) continue;
    positions.set(button, now);
    steady.delete(button);
    show(button);
    clearTimeout(timers.get(button));
    timers.set(button, setTimeout(release, STEADY_MS, button));
  }
}

function release(button) {
  steady.add(button);
  held.delete(button);
  show(button);
}

// Checks the positions after the next paint, once any script has scrolled to make up for the change.
function scheduleCheck() {
  const found = buttons();
  if (changed || !found.length) return;
  changed = true;
  requestAnimationFrame(() => setTimeout(checkPositions));
}

// Movement from the user's own scrolling and typing is expected, so it pauses no button.
function acceptPositions() {
  if (changed) return;
  for (const button of buttons()) positions.set(button, button.getBoundingClientRect());
}

function guard(event) {
  if (!buttons().includes(event.submitter)) return;
  if (changed) checkPositions();
  if (steady.has(event.submitter)) return;
  event.preventDefault();
  event.stopPropagation();
}

// Marking a button moves nothing, and neither does the cover of double-tap.js. A check then would take the user's own
// scrolling for a move.
function movesNothing({ attributeName, target, addedNodes, removedNodes }) {
  const nodes = attributeName ? [target] : [...addedNodes, ...removedNodes];
  return attributeName === "aria-disabled" || (nodes.length > 0 && nodes.every((node) => node.id === "tap-cover"));
}

function noteChanges(records) {
  buttons().forEach(show);
  if (!records.every(movesNothing)) scheduleCheck();
}

new MutationObserver(noteChanges).observe(document.body, { subtree: true, childList: true, attributes: true, characterData: true });
addEventListener("resize", scheduleCheck);
document.addEventListener("scroll", acceptPositions, { capture: true, passive: true });
document.addEventListener("input", acceptPositions);
document.addEventListener("submit", guard, true);
buttons().forEach(show);
scheduleCheck();
