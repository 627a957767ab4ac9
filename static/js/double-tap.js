// A press can put another control under the finger: Stop gives way to the step bar, a row slides up, a new page loads.
// A key cannot make that harmless, since it is another request. So an invisible cover takes the second tap of a double tap.

const COVER_MS = 600;
const COVER_PX = 48;
const STORED = "last-press";
const dialog = document.getElementById("dialog");
const cover = Object.assign(document.createElement("div"), { id: "tap-cover" });
let until = 0;

function coverPress(press) {
  const size = `${COVER_PX}px`;
  const [left, top] = [press.x, press.y].map((middle) => `${middle - COVER_PX / 2}px`);
  Object.assign(cover.style, { position: "fixed", zIndex: 1000, margin: 0, width: size, height: size, left, top });
  until = press.until;
  keepOnTop();
}

// Everything outside an open dialog is inert, and a swap can remove the cover.
function keepOnTop() {
  if (Date.now() > until) return cover.remove();
  const parent = dialog?.open ? dialog : document.body;
  if (cover.parentNode !== parent) parent.append(cover);
  requestAnimationFrame(keepOnTop);
}

function notePress({ target, detail, clientX, clientY }) {
  const control = target.closest("button, [hx-target='#dialog']:not(form)");
  const acts = control?.matches("[hx-post], [hx-target='#dialog']") || (control?.form && control.type === "submit");
  if (!acts || !detail) return; // a press by keyboard has no `detail`
  const press = { x: clientX, y: clientY, until: Date.now() + COVER_MS };
  sessionStorage.setItem(STORED, JSON.stringify(press));
  coverPress(press);
}

document.addEventListener("click", notePress, true);
// The tap neither takes the focus nor counts as a click outside a menu or a dialog.
cover.addEventListener("mousedown", (event) => event.preventDefault());
cover.addEventListener("click", (event) => event.stopPropagation());

const last = JSON.parse(sessionStorage.getItem(STORED));
if (last) coverPress(last);
