// What the person has chosen. It lasts as long as the tab, and every value is text or a list of it.

const SHOPPER = { user: "", liked: [], disliked: [], cares: [], need: "" };
export const BLANK = { ...SHOPPER, repeats: "exclude", where: [], variety: "0", compared: [] };

export const state = { ...BLANK, ...JSON.parse(sessionStorage.getItem("state")) };
const watchers = new WeakMap();
const valuesOf = (keys) => JSON.stringify(keys.map((key) => state[key]));

export function update(changes) {
  Object.assign(state, changes);
  sessionStorage.setItem("state", JSON.stringify(state));
  refresh();
  dispatchEvent(new Event("statechange"));
}

/** Run `react` now, and whenever `element` is on the page and one of `keys` has changed. */
export function watch(element, keys, react) {
  element.toggleAttribute("data-watches", true);
  watchers.set(element, { keys, react, seen: valuesOf(keys) });
  react(element);
  return element;
}

/** Bring the page up to date with the state. A view that returns after Back catches up this way. */
export function refresh() {
  for (const element of document.querySelectorAll("[data-watches]")) {
    const watcher = watchers.get(element);
    const values = valuesOf(watcher.keys);
    if (values === watcher.seen) continue;
    watcher.seen = values;
    watcher.react(element);
  }
}

/** Likes and wishes belong to one shopper, so the next one starts without them. */
export const chooseShopper = (user) => update({ ...SHOPPER, user });

export const without = (list, value) => state[list].filter((each) => each !== value);
export const toggled = (list, value) => (state[list].includes(value) ? without(list, value) : [...state[list], value]);

export function mark(list, item) {
  const opposite = list === "liked" ? "disliked" : "liked";
  update({ [list]: toggled(list, item), [opposite]: without(opposite, item) });
}

/** The shopper, as the service's routes take them. */
export const shopper = () => ({ user: state.user || null, liked: state.liked, disliked: state.disliked });
