// What the person has chosen. It lasts as long as the tab, and stays out of the address bar,
// where a customer's id would reach the browser's history.

export const BLANK = {
  user: null,
  liked: [],
  disliked: [],
  cares: [],
  filters: {},
  diversity: 0,
  compared: [],
};

const saved = sessionStorage.getItem("choices");
export const isFirstVisit = saved === null;
export const state = { ...BLANK, ...JSON.parse(saved) };
const watchers = new Map();

export function update(changes) {
  Object.assign(state, changes);
  sessionStorage.setItem("choices", JSON.stringify(state));
  for (const [element, { keys, react }] of [...watchers]) {
    if (!element.isConnected) watchers.delete(element);
    else if (keys.some((key) => key in changes)) react(element);
  }
}

/** Run `react` now, and whenever one of `keys` changes while `element` is on the page. */
export function watch(element, keys, react) {
  watchers.set(element, { keys, react });
  react(element);
  return element;
}

export const holds = (list, { item }) => state[list].some((entry) => entry.item === item);
export const without = (list, { item }) => state[list].filter((entry) => entry.item !== item);

/** Put an item in the list "liked", "disliked" or "compared", or take it out. */
export function toggle(list, { item, title }) {
  const entry = { item, title };
  if (holds(list, entry)) return update({ [list]: without(list, entry) });
  if (list === "compared") return update({ compared: [...state.compared, entry].slice(-2) });
  const opposite = list === "liked" ? "disliked" : "liked";
  return update({ [list]: [...state[list], entry], [opposite]: without(opposite, entry) });
}

export function shopper() {
  const ids = (list) => state[list].map((entry) => entry.item);
  return { user: state.user, liked: ids("liked"), disliked: ids("disliked") };
}
