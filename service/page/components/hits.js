// What a search has found: the face that was asked for, how far back it looked, and the visits.

import { h } from "../lib/dom.js";
import { count, days, moment } from "../lib/format.js";
import { isAdmin } from "../lib/session.js";
import { state } from "../lib/store.js";
import { nameVisits } from "./name-visits.js";
import { dressed, recognitionCard } from "./recognition-card.js";
import { button, crop, note, portrait, who } from "./widgets.js";

const WEAK = "These are only a little like the face, and may show somebody else. Compare them before you trust them.";

const cards = (visits) => h("ul.history", visits.map(dressed).map(recognitionCard));

/** How long a face is kept, and so how far back any search can reach. */
export function keptWords() {
  const kept = state.status?.unknown_crop_days;
  if (kept === undefined) return "";
  return kept ? `The face of a visit without a name is kept for ${days(kept)}.` : "No face is kept without a name.";
}

function reachWords({ unknown_since, named_since }) {
  const reach = (kind, since) =>
    since ? `Visits ${kind} were searched back to ${moment(since)}.` : `No visit ${kind} has a face to search.`;
  return [reach("without a name", unknown_since), reach("with a name", named_since), keptWords()].join(" ");
}

/** `page` is the service's answer to a search for a `person`, or for a face in a `file`. */
export function hits(page, { person, file }) {
  const face = () => (file ? crop(`data:image/jpeg;base64,${page.image}`, "The face searched for") : portrait(person));
  const strong = page.items.filter(({ weak }) => !weak);
  const weak = page.items.filter(({ weak }) => weak);
  const unknown = page.items.filter(({ verified }) => !verified);
  const found = [count(strong.length, "visit"), weak.length > 0 && ` and ${count(weak.length, "weak hit")}`];
  const name = () => nameVisits(unknown, { person, face: face() });
  const naming = button(`Name the ${unknown.length} unknown`, name, { kind: "primary" });
  const summary = h(
    "div.facts",
    h("p", found, " found for ", person ? who(person) : h("bdi.name", file.name)),
    h("p.muted", page.next_cursor && "There are more, and these are the best. ", reachWords(page)),
  );
  return [
    h("div.beside.asked", face(), summary),
    isAdmin() && unknown.length > 0 && h("div.actions", naming),
    page.unread > 0 &&
      note("warning", `${count(page.unread, "older visit")} cannot be searched yet. Their crops are still being read.`),
    cards(strong),
    weak.length > 0 && h("section.stack.weak", h("div", h("h2", "Weak hits"), h("p.muted", WEAK)), cards(weak)),
  ];
}
