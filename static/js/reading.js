// The conversation's scroller measures from its end, so it follows the end by itself.
// A reader who has scrolled up stays on the same words: what grows below them is scrolled back.
// Following stops at the top of a request that waits, so that nobody is shown its buttons without what it asks.

const scroller = document.getElementById("scroller");
const content = scroller.firstElementChild;
const NEAR_THE_END = 24;
const ABOVE_A_REQUEST = 12;
let stoppedAt; // the message with that request
let held; // the same, once it has left the end: a reader who scrolls on from there is not pulled back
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

function stopAtRequest() {
  const request = [...content.querySelectorAll(".request")].find((one) => one.offsetParent);
  const message = request?.closest(".message");
  if (anchor || !message || message === held) return;
  const cutOff = scroller.getBoundingClientRect().top + ABOVE_A_REQUEST - request.getBoundingClientRect().top;
  if (cutOff <= 0) return;
  scroller.scrollTop -= cutOff;
  look();
  stoppedAt = message;
  if (anchor) held = message;
}

function goOnIfAnswered() {
  if (!stoppedAt || stoppedAt.querySelector(".request")) return;
  if (stoppedAt.getBoundingClientRect().top < scroller.getBoundingClientRect().bottom) follow();
  stoppedAt = null;
}

// Whoever answers wants to see what comes of it, also if they had scrolled up to decide.
content.addEventListener("submit", ({ target }) => {
  if (target.closest(".request")) stoppedAt = target.closest(".message");
});
scroller.addEventListener("scroll", look, { passive: true });
new ResizeObserver(() => {
  look();
  goOnIfAnswered();
  stopAtRequest();
}).observe(content);
