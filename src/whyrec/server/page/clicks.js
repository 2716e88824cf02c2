// The first click of a double click changes the page, so the second would land on something else.

const DOUBLE_TAP_MS = 400;
const DOUBLE_TAP_PIXELS = 12;
let lastMark;

export function ignoreSecondClick(event) {
  const control = event.target.closest("a, button");
  // A press by keyboard has a `detail` of 0.
  if (!control || event.detail === 0) return;
  if (event.detail > 1 || repeatsLastMark(event)) {
    event.preventDefault();
    event.stopPropagation();
  } else if (control.matches(".liked, .disliked")) {
    lastMark = { time: event.timeStamp, x: event.x, y: event.y };
  }
}

/** A touch screen may report a double tap as two first clicks, which would like two items. */
function repeatsLastMark({ timeStamp, x, y }) {
  return lastMark && timeStamp - lastMark.time < DOUBLE_TAP_MS && Math.hypot(x - lastMark.x, y - lastMark.y) < DOUBLE_TAP_PIXELS;
}
