// The widgets name no font, and every colour is made from the shop's text colour.
// Sizes are in em, since many themes shrink the root's font size.

export const sheet = new CSSStyleSheet();

sheet.replaceSync(`
:host {
  display: block; margin-block: 1.5em; container-type: inline-size; overflow-wrap: anywhere;
  --line: color-mix(in srgb, currentColor 20%, transparent);
  --praise: var(--whyrec-praise, color-mix(in srgb, currentColor 45%, #009e86));
  --complaint: var(--whyrec-complaint, color-mix(in srgb, currentColor 45%, #e85a1a));
}
:host(:not([data-state="ready"])), :host([hidden]), [hidden] { display: none !important; }
* { box-sizing: border-box; margin: 0; min-width: 0; }
ul { padding: 0; list-style: none; }
h2, h3 { font-family: var(--whyrec-heading-font, inherit); line-height: 1.25; }
h2 { margin-bottom: 0.7em; font-size: 1.4em; }
h3 { font-size: 1.05em; }
a { color: var(--whyrec-accent, inherit); text-decoration: none; }
a:hover { text-decoration: underline; }
:focus-visible { outline: 2px solid var(--whyrec-accent, currentColor); outline-offset: 2px; }
.unseen { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }

.cards { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(var(--whyrec-card-width, 13em), 100%), 1fr)); gap: 2em 1.5em; }
.cards li, .product, .quotes { display: grid; align-content: start; gap: 0.6em; }
.cards li { max-width: 26em; }
.product { position: relative; }
/* The title's link covers the picture too, so a card is one stop for the keyboard. */
.product a::after { content: ""; position: absolute; inset: 0; }
img { width: 100%; aspect-ratio: 4 / 3; object-fit: contain; border-radius: var(--whyrec-radius, 0.4em); }
.headline { font-size: 0.95em; }

blockquote { position: relative; padding-inline-start: 1.1em; font-size: 0.9em; }
blockquote::before { content: "·" / ""; position: absolute; inset-inline-start: 0; color: var(--tone); font-weight: bold; }
blockquote.praise::before { content: "+" / ""; }
blockquote.complaint::before { content: "−" / ""; }
.praise { --tone: var(--praise); }
.complaint { --tone: var(--complaint); }
mark { background: none; color: inherit; font-weight: bold; }
.counts { font-size: 0.85em; }
.counts span { margin-inline-end: 0.5em; color: var(--tone); white-space: nowrap; }

details { border-top: 1px solid var(--line); }
details[open] { padding-bottom: 1em; }
summary { padding-block: 0.65em; cursor: pointer; }
.label { margin-inline-end: 0.6em; font-weight: bold; }
details button, .points + button { margin-top: 0.8em; font-size: 0.9em; }

form { display: flex; gap: 0.5em; margin-bottom: 0.8em; }
input, button {
  min-height: 2.75em; padding-inline: 0.9em; border: 1px solid color-mix(in srgb, currentColor 55%, transparent);
  border-radius: var(--whyrec-radius, 0.4em); background: none; color: inherit; font: inherit;
}
/* Below 16 pixels, a phone zooms in on a field. */
input { flex: 1; font-size: max(1em, 16px); }
input::placeholder { color: inherit; opacity: 0.7; }
button { flex: none; color: var(--whyrec-accent, inherit); cursor: pointer; }

@container (max-width: 27em) {
  .product:has(img) { grid-template-columns: 6.5em 1fr; align-items: center; gap: 1em; }
}
`);
