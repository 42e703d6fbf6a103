// Who changed, exported or searched what.

import { filterBar, plainFilter, spanFilters } from "../components/filters.js";
import { pagedList } from "../components/paged-list.js";
import { tableOf } from "../components/records.js";
import { empty, heading, select } from "../components/widgets.js";
import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";

/** By how their actions begin. */
const KINDS = {
  "": "Anything",
  person: "People",
  enrollment: "Enrollments",
  sample: "Samples",
  learning: "Learned samples",
  recognition: "Corrected visits",
  correction: "Removed corrections",
  stranger: "Strangers",
  history: "The history",
  attendance: "Attendance",
  passage: "Passages",
  camera: "Cameras",
  webhook: "Webhooks",
  key: "Keys",
  model: "The model",
  store: "Backups",
};

function subjectOf({ action, subject_id, subject_name }) {
  if (subject_name) return h("bdi.name", { title: subject_id }, subject_name);
  const isPerson = /^(person\.(?!delete)|enrollment\.|history\.search|learning\.|passage\.)/.test(action);
  const id = subject_id && h("code", subject_id);
  return id && isPerson ? h("a", { href: `#/people/${subject_id}` }, id) : id;
}

const cellsOf = (entry) => [
  moment(entry.at),
  h("bdi", entry.key),
  h("span", { title: entry.action }, entry.description),
  subjectOf(entry),
];

export async function auditView({ signal, query }) {
  const bar = filterBar(
    { action: plainFilter("About", select(KINDS), "action", query.get("action")), ...spanFilters(query) },
    () => list.restart(),
  );
  const nothing = () => empty("key", "No entries here", "Every change, export and search is listed.");
  const list = await pagedList(signal, {
    path: "audit",
    query: bar.query,
    ...tableOf("Audit", ["Time", "Key", "Action", "Subject"], cellsOf),
    nothing,
    size: 100,
  });
  return [heading("Audit", "It holds no person's name, and no face"), bar.element, list.element];
}
