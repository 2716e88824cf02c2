// <whyrec-list>: products to recommend, each with its headline and what reviewers say for and against it.

import { h } from "./dom.js";
import { getList, report, settings } from "./service.js";
import { Widget } from "./widget.js";

const DEFAULT_COUNT = 4;
const MOST_ITEMS = 50;

export class ListWidget extends Widget {
  static observedAttributes = ["kind", "item", "items", "count", "where", "exclude", "need", "heading", "lang"];

  async build() {
    // The service calls this a slot, but HTML has its own use for an attribute of that name.
    const slot = this.getAttribute("kind") ?? "home";
    const items = [this.getAttribute("item"), ...this.#listIn("items")].filter(Boolean).slice(-MOST_ITEMS);
    if ((slot === "cart" && !items.length) || (slot === "again" && !settings.token)) return null;
    const list = await getList({
      slot,
      item: items,
      k: this.getAttribute("count") ?? DEFAULT_COUNT,
      where: this.#listIn("where"),
      exclude: this.#listIn("exclude"),
      need: this.getAttribute("need"),
      language: this.language,
    });
    if (!list.recommendations.length) return null;
    const record = (event, item) => report({ event, item, list_id: list.list_id }, list.token);
    const cards = list.recommendations.map((found) => this.#card(found, () => record("click", found.item)));
    const element = h("ul.cards", { part: "cards" }, cards);
    whenSeen(element, () => record("impression"));
    const isPopular = slot === "home" && !list.personalised && !this.getAttribute("need");
    return [this.heading(this.labels[isPopular ? "popular" : slot]), element];
  }

  /** An attribute's values, given with commas between them, or as JSON where a value has a comma. */
  #listIn(name) {
    const text = this.getAttribute(name)?.trim() ?? "";
    return text.startsWith("[") ? JSON.parse(text) : text.split(",").map((value) => value.trim());
  }

  #card({ item, title, headline, url, image, price, points, quotes }, onclick) {
    const href = webAddress(url ?? settings.link?.replace("{item}", encodeURIComponent(item)));
    const src = webAddress(image);
    const onauxclick = (event) => event.button === 1 && onclick();
    const name = href ? h("a", { href, part: "link", onclick, onauxclick }, title ?? item) : (title ?? item);
    const faults = points.filter((point) => point.main_fault).flatMap((point) => point.quotes);
    const sides = [quotes.find(({ sentiment }) => sentiment > 0), [...faults, ...quotes].find(({ sentiment }) => sentiment < 0)];
    return h(
      "li",
      { part: "card" },
      h(
        ".product",
        null,
        src && h("img", { src, alt: "", loading: "lazy", part: "picture", onerror: (event) => event.target.remove() }),
        h("div", null, h("h3", { part: "title", dir: "auto" }, name), price != null && h("p", { part: "price" }, this.#money(price))),
      ),
      headline && h("p.headline", { part: "headline", dir: "auto" }, headline),
      sides.map((quote) => quote && this.quote(quote)),
    );
  }

  #money(price) {
    const { currency } = settings;
    return price.toLocaleString(this.locale, currency ? { style: "currency", currency } : { minimumFractionDigits: 2 });
  }
}

/** The address, if it is one on the web. Any other kind, such as `javascript:`, could run code. */
function webAddress(text) {
  if (!text) return null;
  const { protocol, href } = h("a", { href: text });
  return ["http:", "https:"].includes(protocol) ? href : null;
}

function whenSeen(element, react) {
  const observer = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    react();
  });
  observer.observe(element);
}
