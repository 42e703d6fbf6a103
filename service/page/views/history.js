// The history, filtered and a page at a time.

import { cameraFilter, filterBar, personFilter, spanFilters } from "../components/filters.js";
import { pagedList } from "../components/paged-list.js";
import { dressed, recognitionCard } from "../components/recognition-card.js";
import { empty, exportButton, heading, note } from "../components/widgets.js";
import { h } from "../lib/dom.js";
import { fileName, timeZone } from "../lib/format.js";
import { seesSamples } from "../lib/session.js";

const KINDS = {
  named: ["Anybody enrolled", { known: true }],
  nameless: ["Anybody without a name", { known: false }],
  strangers: ["Strangers", { reason: "stranger" }],
  unsure: ["Near misses", { reason: "unsure" }],
  poor_face: ["Unclear faces", { reason: "poor_face" }],
  no_face: ["People with no face", { reason: "no_face" }],
};

function strangerFilter(id) {
  const element = h("div.whole", { hidden: !id }, note("info", "These are one stranger's visits."));
  const value = () => (element.hidden ? null : id);
  return { element, value, query: () => ({ stranger_id: value() }), clear: () => (element.hidden = true) };
}

export async function historyView({ signal, query }) {
  const filters = {
    stranger: strangerFilter(query.get("stranger")),
    who: await personFilter(query.get("who"), signal, KINDS),
    camera: cameraFilter(query.get("camera"), signal),
    ...spanFilters(query),
  };
  const bar = filterBar(filters, () => visits.restart());
  const wanted = () => ({ ...bar.query(), bodies: true });
  const nothing = () =>
    bar.isSet()
      ? empty("clock", "No recognition matches", "Widen the filters, or clear them.")
      : empty("clock", "Nobody has been seen yet", "Each visit to a camera is listed here, with its best crop.");
  const look = { list: h("ul.history"), make: recognitionCard, dress: dressed, nothing };
  const visits = await pagedList(signal, { path: "recognitions", query: wanted, every: 10_000, ...look });
  const file = () => fileName("recognitions", filters.who.name(), "csv");
  const asShown = () => ({ ...wanted(), tz: timeZone() });
  const exporting = seesSamples() && exportButton("Export CSV", "recognitions.csv", file, asShown);
  return [heading("History", "Newest first, in your local time", exporting), bar.element, visits.element];
}
