// The newest recognitions.

import { get } from "../lib/api.js";
import { h, syncList } from "../lib/dom.js";
import { follow } from "../lib/store.js";
import { dressed, recognitionCard } from "./recognition-card.js";

const SHOWN = 6;

export async function newest(signal) {
  const list = h("ul.feed", { "aria-live": "polite" });
  const nothing = h("p.nothing.muted", "Nobody has been seen yet. Faces appear here as they pass a camera.");

  async function load(signal) {
    const { items } = await get("recognitions", { query: { limit: SHOWN, bodies: true }, signal });
    syncList(list, items.map(dressed), recognitionCard);
    nothing.hidden = items.length > 0;
  }

  await follow(signal, load, { every: 5000 })();
  const title = h("header", h("h2", "Newest recognitions"), h("a", { href: "#/history" }, "See all"));
  return h("aside.card.newest", { "aria-label": "Newest recognitions" }, title, list, nothing);
}
