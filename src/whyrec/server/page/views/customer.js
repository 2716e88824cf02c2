// Choosing who is shopping, and what they have bought and reviewed.

import { get } from "../api.js";
import { button, counted, dotted, fill, h, number, stars } from "../dom.js";
import { itemLink } from "../items.js";
import { chip } from "../layout.js";
import { load, loaded } from "../loading.js";
import { searchBox } from "../search.js";
import { chooseShopper, state, watch } from "../state.js";

const CUSTOMERS_OFFERED = 3;

export function customerControls(samples) {
  return [finder(), loaded(() => offered(samples)), watch(h("div"), ["user"], showHistory)];
}

function finder() {
  const row = ({ user, reviews, orders }) => {
    const activity = dotted(reviews && counted(reviews, "review"), orders && counted(orders, "order"));
    return button(".choice", [user, h("small", null, activity)], () => {
      chooseShopper(user);
      search.clear();
    });
  };
  // A whole id is a choice, even one that the model does not know. A part of one is a search.
  const onEnter = (text, matches) => {
    const exact = matches.find(({ user }) => user.toLowerCase() === text.toLowerCase());
    if (matches.length && !exact) return false;
    chooseShopper(exact?.user ?? text);
    return true;
  };
  const search = searchBox({ label: "A customer’s id", route: "customers", row, onEnter });
  return search;
}

async function offered(samples) {
  const users = samples.length ? samples : (await get("customers", { k: CUSTOMERS_OFFERED })).map(({ user }) => user);
  const choice = (user) => chip(user || "New visitor", "user", () => state.user === user, () => chooseShopper(user));
  const found = watch(h("span"), ["user"], (self) => fill(self, state.user && !users.includes(state.user) && choice(state.user)));
  return h(".chips", null, users.map(choice), found, choice(""));
}

function showHistory(element) {
  const { user } = state;
  // The last customer's history goes at once, however long the next one takes.
  load(fill(element), async () => {
    const entries = user ? await get("history", { user }) : [];
    const note = ({ rating, purchases }) => dotted(purchases && `Bought ${number(purchases)}×`, stars(rating));
    const rows = entries.map((entry) => h("li", null, itemLink(entry), h("span", null, note(entry))));
    const summary = h("summary", null, `${counted(rows.length, "item")} in their history`);
    return rows.length > 0 && h("details.history", null, summary, h("ul", null, rows));
  });
}
