// The page's smallest pieces: icons, buttons, messages and numbers in words.

import { fill, h, withProperties } from "../widgets/dom.js";

export { fill, h, markedText, queryString } from "../widgets/dom.js";

const TOAST_MS = 8000;
const ICONS = {
  like: "M7 11v9H4v-9zM7 11l4-7c1.7 0 2.5 1.2 2.2 2.8L12.8 10H18c1.4 0 2.3 1.2 2 2.5l-1.4 6c-.2.9-1 1.5-2 1.5H7",
  compare: "M4 5h6.5v14H4zM13.5 5H20v14h-6.5z",
  search: "M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0M15.5 15.5 20 20",
  close: "M7 7l10 10M17 7 7 17",
  theme: "M20 14A8 8 0 1 1 10 4a6.5 6.5 0 0 0 10 10",
};

export function svg(tag, properties, ...children) {
  return fill(withProperties(document.createElementNS("http://www.w3.org/2000/svg", tag), properties), children);
}

export function icon(name) {
  const path = svg("path", { d: ICONS[name === "dislike" ? "like" : name] });
  return svg("svg", { class: `icon ${name}`, viewBox: "0 0 24 24", "aria-hidden": true }, path);
}

export function button(selector, label, onclick, properties) {
  return h(`button${selector}`, { type: "button", onclick, ...properties }, label);
}

/** A form that calls `onsubmit` with its named fields, and does not leave the page. */
export function form(selector, onsubmit, ...children) {
  const submit = (event) => {
    event.preventDefault();
    onsubmit(Object.fromEntries(new FormData(event.target)));
  };
  return h(`form${selector}`, { onsubmit: submit }, children);
}

export function focus(element) {
  if (element && element.tabIndex < 0) element.tabIndex = -1;
  element?.focus({ preventScroll: true });
}

/** Say something to screen readers alone. */
export function announce(message) {
  document.getElementById("status").textContent = message;
}

/** Say something to everyone, for a few seconds. */
export function toast(message) {
  const line = h("p", { dir: "auto" }, message);
  fill(document.getElementById("toast"), line);
  setTimeout(() => line.remove(), TOAST_MS);
}

export const isNarrow = () => matchMedia("(max-width: 56rem)").matches;
export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1).replaceAll("_", " ");
export const stars = (rating) => rating && `${number(Math.round(rating * 10) / 10)} ★`;
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

export function percent(share, digits = 0) {
  return share.toLocaleString("en", { style: "percent", minimumFractionDigits: digits });
}

/** The day of an ISO date or time, as in "1 Mar 2026". */
export function day(iso) {
  return new Date(iso.slice(0, 10)).toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" });
}
