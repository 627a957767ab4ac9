// Rows come and go while a finger is on its way. So the submit buttons in a `data-steady` list take no press until they
// have stood in one place for a moment: a press meant for one row never acts on another.

const STEADY_MS = 1000;
const NEAR_PX = 4;
const places = new WeakMap();
const timers = new WeakMap();
const steady = new WeakSet();
let changed = false;

const held = new Set();
const inLists = () => [...document.querySelectorAll("[data-steady] button")].filter((one) => one.form && one.type === "submit");
const buttons = () => [...inLists(), ...held];

// For a button that stays in its place, but now does something else.
export function hold(button) {
  held.add(button);
  places.delete(button);
  look();
}

// Unlike `disabled`, this keeps the focus.
function show(button) {
  const waits = steady.has(button) ? null : "true";
  if (button.ariaDisabled !== waits) button.ariaDisabled = waits;
}

function look() {
  changed = false;
  for (const button of buttons()) {
    const [before, now] = [places.get(button), button.getBoundingClientRect()];
    if (before && Math.hypot(now.x - before.x, now.y - before.y) < NEAR_PX) continue;
    places.set(button, now);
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

// What counts is where a button is painted, after any script has scrolled to make up for the change.
function notice() {
  const found = buttons();
  found.forEach(show);
  if (changed || !found.length) return;
  changed = true;
  requestAnimationFrame(() => setTimeout(look));
}

// The user's own scrolling and typing surprise nobody.
function follow() {
  if (changed) return;
  for (const button of buttons()) places.set(button, button.getBoundingClientRect());
}

function guard(event) {
  if (!buttons().includes(event.submitter)) return;
  if (changed) look();
  if (steady.has(event.submitter)) return;
  event.preventDefault();
  event.stopPropagation();
}

new MutationObserver(notice).observe(document.body, { subtree: true, childList: true, attributes: true, characterData: true });
addEventListener("resize", notice);
document.addEventListener("scroll", follow, { capture: true, passive: true });
document.addEventListener("input", follow);
document.addEventListener("submit", guard, true);
notice();
