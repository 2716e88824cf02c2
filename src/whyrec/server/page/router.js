// Showing the view that the address names. Back and Forward return to a view just as it was left.

import { address, CHOICES_IN_ADDRESS, choicesInAddress, currentAddress } from "./address.js";
import { fill, focus, h } from "./dom.js";
import { load } from "./loading.js";
import { refresh, update } from "./state.js";

const VISITS_KEPT = 30;
const outlet = h("div");
/** For each recent entry of the tab's history: its element, its scroll position and what had focus. */
const visits = new Map();
let current;

export const focusContent = () => focus(outlet.querySelector("h1") ?? outlet);

/**
 * Returns the element that the views appear in.
 * `views` has a function for each path, which builds that view from the address's parameters.
 */
export function startRouter(views) {
  history.scrollRestoration = "manual";
  addEventListener("statechange", writeAddresses);
  addEventListener("popstate", () => show(views));
  show(views);
  return outlet;
}

async function show(views) {
  const left = current;
  if (left) Object.assign(left, { scroll: scrollY, focused: document.activeElement });
  fill(outlet);
  if (!Object.hasOwn(views, currentAddress().path)) history.replaceState(history.state, "", address("/"));
  // An entry without an id is new: its address was followed, typed or pasted.
  if (!history.state) {
    history.replaceState({ id: Math.random() }, "");
    update(choicesInAddress());
  }
  writeAddresses();
  const kept = visits.get(history.state.id);
  const visit = (current = kept ?? newVisit());
  fill(outlet, visit.element);
  if (kept) return restore(kept);
  scrollTo(0, 0);
  const { path, parameters } = currentAddress();
  await load(visit.element, () => views[path](Object.fromEntries(parameters)));
  if (visit !== current) return;
  writeTitle();
  if (left) focusContent();
}

function newVisit() {
  const visit = { element: h("div") };
  visits.set(history.state.id, visit);
  if (visits.size > VISITS_KEPT) visits.delete(visits.keys().next().value);
  return visit;
}

function restore({ scroll, focused }) {
  refresh();
  writeTitle();
  focusContent();
  if (outlet.contains(focused)) {
    focus(focused);
    // This restores the position of a box that scrolls by itself, such as a customer's history.
    focused.scrollIntoView({ block: "nearest" });
  }
  scrollTo(0, scroll);
}

function writeTitle() {
  const title = currentAddress().path !== "/" && outlet.querySelector("h1")?.textContent;
  document.title = title ? `${title} · whyrec` : "whyrec";
}

/** Keep the address bar and the links between views in step with the choices. */
function writeAddresses() {
  const { path } = currentAddress();
  if (path in CHOICES_IN_ADDRESS) history.replaceState(history.state, "", address(path));
  document.body.dataset.view = path;
  for (const link of document.querySelectorAll("a[data-path]")) {
    link.href = address(link.dataset.path);
    link.ariaCurrent = link.closest("nav") && link.dataset.path === path ? "page" : null;
  }
}
