// Every enrollment, what it stored, and how far it has been learned.

import { ask } from "../components/dialogs.js";
import { STAGES } from "../components/enrollment.js";
import { filterBar, personFilter, spanFilters } from "../components/filters.js";
import { pagedList } from "../components/paged-list.js";
import { button, empty, heading, sampleCrop, who } from "../components/widgets.js";
import { remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, moment } from "../lib/format.js";
import { isAdmin } from "../lib/session.js";

function undo({ id, person, sample_ids }) {
  const words = ` loses ${count(sample_ids.length, "sample")}, and the visits that got their name from it lose it.`;
  const content = [h("p", who(person), words), h("div.crops", sample_ids.map(sampleCrop))];
  ask({ title: "Undo this enrollment?", content, verb: "Undo", danger: true, act: () => remove(`enrollments/${id}`) });
}

function enrollmentCard(enrollment) {
  const { person, status, error, accepted, rejected, warnings, sample_ids, created_at } = enrollment;
  const badge = h("span.badge", { class: status === "failed" && "warning" }, STAGES[status]?.[0] ?? "Failed");
  const kept = sample_ids.length < accepted ? `, ${sample_ids.length} of them left` : "";
  const remarks = [error, ...warnings, ...rejected.map(({ file, detail }) => `${file}: ${detail}`)].filter(Boolean);
  return h(
    "li.card.group",
    h("div.strip", sample_ids.slice(0, 4).map(sampleCrop)),
    h(
      "div.facts",
      h("p.title", who(person, { linked: true }), badge),
      h("p.muted", `${moment(created_at)} · ${count(accepted, "sample")}${kept}`),
      remarks.length > 0 &&
        h(
          "details",
          h("summary", count(remarks.length, "remark")),
          remarks.map((text) => h("p.muted", text)),
        ),
    ),
    isAdmin() &&
      h(
        "div.actions",
        button("Undo", () => undo(enrollment), { kind: "link" }),
      ),
  );
}

export async function enrollmentsView({ signal, query }) {
  const bar = filterBar({ who: await personFilter(query.get("who"), signal), ...spanFilters(query) }, () =>
    list.restart(),
  );
  const nothing = () => empty("upload", "No enrollments here", "Each is listed with the crops that it stored.");
  const list = await pagedList(signal, {
    path: "enrollments",
    query: bar.query,
    list: h("ul.groups"),
    make: enrollmentCard,
    nothing,
    every: 3000,
  });
  const subtitle = "Newest first. Somebody who is active is recognized from Learned on.";
  return [heading("Enrollments", subtitle), bar.element, list.element];
}
