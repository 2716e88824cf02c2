// Starting up.

import { get, modelId } from "./api.js";
import { ignoreSecondClick } from "./clicks.js";
import { counted, dotted, fill, icon } from "./dom.js";
import { load } from "./loading.js";
import { focusContent, startRouter } from "./router.js";
import { BLANK, state, update, watch } from "./state.js";
import { askView } from "./views/ask.js";
import { catalogueView } from "./views/catalogue.js";
import { compareView, fillTray } from "./views/compare.js";
import { itemView } from "./views/item.js";
import { quotesView } from "./views/quotes.js";
import { recommendView } from "./views/recommend.js";
import { reportView } from "./views/report.js";
import { trendsView } from "./views/trends.js";

const [main, tray, facts, theme, skip] = ["view", "tray", "facts", "theme", "skip"].map((id) => document.getElementById(id));

async function start() {
  const [overview, samples] = await Promise.all([get("catalogue"), get("sample-users")]);
  const shop = { ...overview, samples };
  const sizes = [counted(shop.reviews, "review"), counted(shop.items, "item"), shop.model];
  facts.textContent = dotted(samples.length > 0 && "Synthetic sample shop", ...sizes);
  fitChoicesTo(shop);
  watch(tray, ["compared"], fillTray);
  return startRouter({
    "/": () => recommendView(shop),
    "/item": itemView,
    "/quotes": quotesView,
    "/compare": compareView,
    "/catalogue": catalogueView,
    "/ask": askView,
    "/trends": trendsView,
    "/report": reportView,
  });
}

/** The tab's choices may have been made with another model, or with an earlier fit of this one. */
function fitChoicesTo({ aspects, facets, samples }) {
  const earlier = sessionStorage.getItem("model");
  sessionStorage.setItem("model", modelId);
  if (earlier !== String(modelId)) {
    // Only an address that is typed or pasted has no state. Any other is left over from the old model.
    if (history.state) history.replaceState(null, "", earlier ? location.pathname : location.href);
    update({ ...BLANK, user: location.hash ? "" : (samples[0] ?? "") });
  }
  const cares = state.cares.filter((name) => aspects.some(({ aspect }) => aspect === name));
  const where = state.where.filter((test) => facets.some(({ attribute }) => test.startsWith(attribute)));
  update({ cares, where });
}

function setUpTheme() {
  const root = document.documentElement.style;
  root.colorScheme = localStorage.getItem("theme") ?? "";
  fill(theme, icon("theme")).addEventListener("click", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const wanted = (root.colorScheme || system) === "dark" ? "light" : "dark";
    root.colorScheme = wanted === system ? "" : wanted;
    localStorage.setItem("theme", root.colorScheme);
  });
}

addEventListener("click", ignoreSecondClick, { capture: true });
skip.addEventListener("click", focusContent);
setUpTheme();
load(fill(main), start);
