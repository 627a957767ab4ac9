// The conversation's scroller measures from its end, so it follows the end by itself.
// If the reader has scrolled up, the scroll position is corrected as content grows, so the same text stays in view.
// Following stops at the top of an open request, so that its buttons are never shown without its question.

const scroller = document.getElementById("scroller");
const content = scroller.firstElementChild;
const NEAR_THE_END = 24;
const ABOVE_A_REQUEST = 12;
let stoppedAt; // the message with that request
let stoppedOnce; // that message, once the view has left the end, so that a reader who scrolls on is not pulled back
let anchor; // the first message in sight
let distance; // from the anchor to the end

const below = (message) => content.getBoundingClientRect().bottom - message.getBoundingClientRect().top;

function keepAnchorInPlace() {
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

// Keeps the current position even at the end, so that what the reader unfolds opens downwards.
export function stay() {
  keepAnchorInPlace();
  const { top } = scroller.getBoundingClientRect();
  pin([...content.querySelectorAll(".message")].find((one) => one.getBoundingClientRect().bottom > top));
}

function updateAnchor() {
  keepAnchorInPlace();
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
  if (anchor || !message || message === stoppedOnce) return;
  const cutOff = scroller.getBoundingClientRect().top + ABOVE_A_REQUEST - request.getBoundingClientRect().top;
  if (cutOff <= 0) return;
  scroller.scrollTop -= cutOff;
  updateAnchor();
  stoppedAt = message;
  if (anchor) stoppedOnce = message;
}

function goOnIfAnswered() {
  if (!stoppedAt || stoppedAt.querySelector(".request")) return;
  if (stoppedAt.getBoundingClientRect().top < scroller.getBoundingClientRect().bottom) follow();
  stoppedAt = null;
}

// After an answer, follow the end again, even if the user had scrolled up to decide.
content.addEventListener("submit", ({ target }) => {
  if (target.closest(".request")) stoppedAt = target.closest(".message");
});
scroller.addEventListener("scroll", updateAnchor, { passive: true });
new ResizeObserver(() => {
  updateAnchor();
  goOnIfAnswered();
  stopAtRequest();
}).observe(content);
