// Building elements, for the widgets and for the owner's page.
// Strings only ever become text nodes, so a review cannot become markup.

/** An element, from a selector such as "li.card", its attributes and listeners, and its children. */
export function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  return fill(withProperties(element, properties), children);
}

export function withProperties(element, properties) {
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  return element;
}

/** Replace an element's children. Lists are flattened, and false or empty values are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** A quote's text, with the term that it judges marked. */
export function markedText({ text, start, end }) {
  if (start == null) return text;
  // The service counts characters, whereas JavaScript's strings count an emoji as two.
  const part = (from, to) => Array.from(text).slice(from, to).join("");
  return [part(0, start), h("mark", null, part(start, end)), part(end)];
}

/** A query string, in which a list repeats its name and an empty value is left out. */
export function queryString(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  return new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")).toString();
}
