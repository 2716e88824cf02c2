// Headings, boxes and controls that several views share.

import { button, form, h, icon } from "./dom.js";
import { watch } from "./state.js";

export function heading(title, ...notes) {
  return h(".heading", null, h("h1", { tabindex: -1, dir: "auto" }, title), h("p", null, notes));
}

export function box(title, ...content) {
  return h("section.box", null, h("h2", null, title), content);
}

/** A form for the first and last day of a period. Either may be left empty. */
export function periodForm({ since, until }, onsubmit) {
  const field = (label, name, value) => h("label", null, label, h("input", { type: "date", name, value }));
  return form(".period", onsubmit, field("From", "since", since), field("To", "until", until), h("button.button", null, "Show"));
}

/** A form for a need or a question. */
export function textForm({ label, placeholder = label, verb, value }, onsubmit) {
  const input = h("input", { name: "text", "aria-label": label, placeholder, value, maxlength: 300, autocomplete: "off", dir: "auto" });
  return form(".inline", ({ text }) => onsubmit(text.trim()), input, h("button.button", null, verb));
}

/** A button that stays pressed while `isOn()`, which depends on the state's `key`. */
export function chip(label, key, isOn, onclick) {
  return watch(button(".chip", label, onclick), [key], (self) => (self.ariaPressed = isOn()));
}

export const removeButton = (label, onclick) => button(".bare", icon("close"), onclick, { "aria-label": label });
