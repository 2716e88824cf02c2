// What the widgets share. Each takes no room until it has something to show, and none if that fails.

import { fill, h, markedText } from "./dom.js";
import { LABELS } from "./labels.js";
import { sheet } from "./styles.js";

/** A subclass has `build()`, which resolves to its content, or to nothing if it has none. */
export class Widget extends HTMLElement {
  #renders = 0;

  constructor() {
    super();
    this.attachShadow({ mode: "open" }).adoptedStyleSheets = [sheet];
  }

  connectedCallback() {
    this.#render();
  }

  attributeChangedCallback(name, before, after) {
    if (before !== after) this.#render();
  }

  async #render() {
    const mine = ++this.#renders;
    // Attributes that are set together make one request.
    await null;
    if (mine !== this.#renders || !this.isConnected) return;
    // What was said of one product must not stay beside another.
    this.#show("loading");
    const content = await this.build().catch((error) => console.warn(`whyrec: ${error.message}`));
    if (mine === this.#renders) this.#show(content ? "ready" : "empty", content);
  }

  #show(state, content) {
    this.dataset.state = state;
    fill(this.shadowRoot, content);
  }

  /** The nearest `lang`, such as "de-CH". Shops also write it as "de_CH". */
  get locale() {
    const tag = this.closest("[lang]")?.lang ?? document.documentElement.lang;
    return tag.replace("_", "-").match(/^[a-z]{2,3}(-[a-z]{2}\b)?/i)?.[0] ?? "en";
  }

  get language() {
    const language = this.locale.split("-")[0].toLowerCase();
    return language in LABELS ? language : "en";
  }

  get labels() {
    return LABELS[this.language];
  }

  /** The `heading` attribute replaces the usual words, and an empty one leaves the heading out. */
  heading(usual) {
    const words = this.getAttribute("heading") ?? usual;
    return words && h("h2", { part: "heading" }, words);
  }

  quote(quote) {
    const side = ["complaint", "remark", "praise"][quote.sentiment + 1];
    const label = side !== "remark" && h("span.unseen", null, `${this.labels[side]}: `);
    return h(`blockquote.${side}`, { part: `quote ${side}` }, label, h("q", { dir: "auto" }, markedText(quote)));
  }

  /** How many reviews lean each way. */
  counts({ praise, complaints }) {
    const side = (name, count, words) => count > 0 && h(`span.${name}`, null, `${count.toLocaleString(this.locale)} ${words}`);
    return h("span.counts", { part: "counts" }, side("praise", praise, this.labels.for), " ", side("complaint", complaints, this.labels.against));
  }
}
