// The conversation's scroller measures from its end, so it follows the end by itself.
// A reader who has scrolled up stays on the same words: what grows below them is scrolled back.

const scroller = document.getElementById("scroller");
const content = scroller.firstElementChild;
const NEAR_THE_END = 24;
let anchor; // the first message in sight
let distance; // from it to the end

const below = (message) => content.getBoundingClientRect().bottom - message.getBoundingClientRect().top;

function hold() {
  if (!anchor?.offsetParent) return;
  const before = scroller.scrollTop;
  const grown = below(anchor) - distance;
  if (Math.abs(grown) < 1) return;
  scroller.scrollTop -= grown;
  distance += before - scroller.scrollTop;
}

function pin(message) {
  if (message !== anchor && message) distance = below(message);
  anchor = message;
}

// Stay here even at the end, so that what the reader unfolds opens downwards.
export function stay() {
  hold();
  const { top } = scroller.getBoundingClientRect();
  pin([...content.querySelectorAll(".message")].find((one) => one.getBoundingClientRect().bottom > top));
}

function look() {
  hold();
  if (scroller.scrollTop < -NEAR_THE_END) stay();
  else pin(null);
}

export function follow() {
  pin(null);
  scroller.scrollTop = 0;
}

scroller.addEventListener("scroll", look, { passive: true });
new ResizeObserver(look).observe(content);
