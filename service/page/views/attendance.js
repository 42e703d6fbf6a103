// Each person's first and last sighting on each day.

import { cameraFilter, filterBar, plainFilter, spanFilters } from "../components/filters.js";
import { pagedList, row, tableOf } from "../components/paged-list.js";
import { empty, exportButton, heading, whoIs } from "../components/widgets.js";
import { h } from "../lib/dom.js";
import { dayOf, timeOfDay, timeZone } from "../lib/format.js";

export async function attendanceView({ signal, query }) {
  if (!query.size) query.set("since", dayOf(new Date()));
  const filters = {
    group: plainFilter("Group", h("input"), "group", query.get("group")),
    camera: cameraFilter(query.get("camera"), signal),
    ...spanFilters(query, { withTime: false }),
  };
  const bar = filterBar(filters, () => days.restart());
  const wanted = () => ({ ...bar.query(), tz: timeZone() });
  const days = await pagedList(signal, {
    path: "attendance",
    query: wanted,
    ...tableOf("Attendance", ["Day", "Person", "External id", "First seen", "Last seen", "Visits"]),
    make: ({ date, person, verified, first_seen, last_seen, visits }) => {
      const name = whoIs({ person, verified }, { linked: true });
      return row(date, name, person.external_id, timeOfDay(first_seen), timeOfDay(last_seen), visits);
    },
    nothing: () => empty("clock", "Nobody enrolled was seen", "Choose other days, or clear the filters."),
    size: 200,
    words: ["Earlier", "Later"],
    every: 30_000,
  });
  const exporting = exportButton("Export CSV", "attendance.csv", "attendance.csv", wanted);
  return [heading("Attendance", `By the days of ${timeZone()}`, exporting), bar.element, days.element];
}
