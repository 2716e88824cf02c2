// Starting up, and choosing the view from the address.

import { get, hasToken, useToken } from "./api.js";
import { catalogueView } from "./catalogue.js";
import { compareView, fillTray } from "./compare.js";
import { counted, fill, h, icon } from "./dom.js";
import { itemView } from "./item.js";
import { load, notice } from "./parts.js";
import { recommendView } from "./recommend.js";
import { isFirstVisit, state, update, watch } from "./state.js";

const VIEWS = { "#/": recommendView, "#/item": itemView, "#/compare": compareView, "#/catalogue": catalogueView };
const [main, tray, facts, theme, skip] = ["view", "tray", "facts", "theme", "skip"].map((id) => document.getElementById(id));
let shop;

async function openShop() {
  const [overview, samples] = await Promise.all([get("catalogue"), get("sample-users")]);
  const sizes = [counted(overview.reviews, "review"), counted(overview.items, "item"), overview.model];
  facts.textContent = [samples.length > 0 && "Synthetic sample shop", ...sizes].filter(Boolean).join(" · ");
  if (isFirstVisit) update({ user: samples[0] ?? null });
  return { ...overview, samples };
}

async function show() {
  const [given, query] = location.hash.split("?");
  const path = given in VIEWS ? given : "#/";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === path ? "page" : null;
  }
  // Once both are chosen and the person has moved on, the tray would only be in the way.
  fillTray(tray);
  tray.hidden ||= state.compared.length === 2;
  await load(fill(main), async () => {
    shop ??= await openShop();
    return VIEWS[path](shop, new URLSearchParams(query));
  });
  const title = main.querySelector("h1")?.textContent;
  document.title = title && path !== "#/" ? `${title} · whyrec` : "whyrec";
}

function focusContent() {
  const target = main.querySelector("h1") ?? main;
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

function askForToken() {
  const input = h("input", { type: "password", "aria-label": "Token", required: "", pattern: "[!-~]+" });
  const onsubmit = (event) => {
    event.preventDefault();
    useToken(input.value);
    show();
  };
  const words = hasToken() ? "That token was not accepted. Try again." : "Enter the token that the server was started with.";
  const form = h("form.inline", { onsubmit }, input, h("button.button.primary", null, "Unlock"));
  load(main, async () => notice("This shop is locked", words, form)).then(() => input.focus());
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

addEventListener("locked", askForToken);
addEventListener("hashchange", async () => {
  await show();
  scrollTo(0, 0);
  focusContent();
});
skip.addEventListener("click", focusContent);
watch(tray, ["compared"], fillTray);
setUpTheme();
show();
