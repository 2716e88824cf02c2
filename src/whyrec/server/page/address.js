// The address of each view. A copy of it opens the same view in another tab.
// A customer's id is never in it, since it would reach the browser's history and whoever is sent the link.

import { queryString } from "./dom.js";
import { BLANK, state } from "./state.js";

export const CHOICES_IN_ADDRESS = {
  "/": ["liked", "disliked", "cares", "need", "where", "repeats", "variety"],
  "/compare": ["compared"],
};

export function address(path, parameters = {}) {
  const chosen = (CHOICES_IN_ADDRESS[path] ?? []).filter((key) => state[key] !== BLANK[key]);
  const query = queryString({ ...Object.fromEntries(chosen.map((key) => [key, state[key]])), ...parameters });
  return `#${path}${query && `?${query}`}`;
}

export function currentAddress() {
  const [, path, query] = location.hash.match(/^#?([^?]*)\??(.*)/);
  return { path, parameters: new URLSearchParams(query) };
}

/** The choices that the address bar holds. An address that holds none leaves the tab's own alone. */
export function choicesInAddress() {
  const { path, parameters } = currentAddress();
  const keys = CHOICES_IN_ADDRESS[path] ?? [];
  if (!keys.some((key) => parameters.has(key)) || location.hash === address(path)) return {};
  const read = (key) => (Array.isArray(BLANK[key]) ? [...new Set(parameters.getAll(key))] : parameters.get(key));
  const choices = Object.fromEntries(keys.map((key) => [key, read(key) ?? BLANK[key]]));
  // Someone else's list must not be mixed with the history of this tab's customer.
  return path === "/" ? { ...choices, user: "" } : choices;
}

export function go(path, parameters) {
  location.hash = address(path, parameters);
}
