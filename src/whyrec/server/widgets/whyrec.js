// The script that a shop adds to its pages. It defines the three elements.

import { AskWidget } from "./ask.js";
import { ListWidget } from "./list.js";
import { PointsWidget } from "./points.js";
import { report, settings } from "./service.js";
// Naming these here lets a browser fetch every file at once.
import "./dom.js";
import "./labels.js";
import "./styles.js";
import "./widget.js";

const ELEMENTS = { "whyrec-list": ListWidget, "whyrec-points": PointsWidget, "whyrec-ask": AskWidget };

for (const [name, widget] of Object.entries(ELEMENTS)) {
  if (!customElements.get(name)) customElements.define(name, widget);
}
if (settings.viewing && settings.token) report({ event: "view", item: settings.viewing }, settings.token);
