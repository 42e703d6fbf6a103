// Each person's first and last sighting and time inside on each day, or who was absent.

import { cameraFilter, filterBar, plainFilter, spanFilters } from "../components/filters.js";
import { groupFilter } from "../components/groups.js";
import { pagedList } from "../components/paged-list.js";
import { tableOf } from "../components/records.js";
import { empty, exportButton, heading, select, whoIs } from "../components/widgets.js";
import { h } from "../lib/dom.js";
import { dayOf, fileName, timeOfDay, timeZone } from "../lib/format.js";

const COLUMNS = ["Day", "Person", "External id", "First seen", "Last seen", "Time inside", "Visits"];
const INCOMPLETE = "A passage has no partner, so that stay is not counted. They may still be inside.";
const MANUAL = "An admin has added one of the passages.";

function timeInside({ seconds_inside, complete, manual }) {
  const minutes = Math.round(seconds_inside / 60);
  return h(
    "div.badged",
    seconds_inside ? `${Math.floor(minutes / 60)} h ${String(minutes % 60).padStart(2, "0")} min` : "–",
    !complete && h("span.badge.warning", { title: INCOMPLETE }, "entry or exit missing"),
    manual && h("span.badge", { title: MANUAL }, "manual"),
  );
}

function cellsOf(day) {
  const { date, person, first_seen, last_seen, visits } = day;
  const times = first_seen ? [timeOfDay(first_seen), timeOfDay(last_seen)] : ["Absent", "–"];
  return [date, whoIs(day, { linked: true, bare: true }), person.external_id, ...times, timeInside(day), visits];
}

export async function attendanceView({ signal, query }) {
  if (!query.size) query.set("since", dayOf(new Date()));
  const filters = {
    absent: plainFilter("Show", select({ "": "Who was here", true: "Who was absent" }), "absent", query.get("absent")),
    group: await groupFilter(query.get("group"), signal),
    camera: cameraFilter(query.get("camera"), signal),
    ...spanFilters(query, { withTime: false }),
    day_starts: plainFilter("A day starts at", h("input", { type: "time" }), "day_starts", query.get("day_starts")),
  };
  const bar = filterBar(filters, () => days.restart());
  const wanted = () => ({ ...bar.query(), tz: timeZone() });
  const nobody = () => (filters.absent.value() ? "Nobody was absent" : "Nobody enrolled was seen");
  const days = await pagedList(signal, {
    path: "attendance",
    query: wanted,
    ...tableOf("Attendance", COLUMNS, cellsOf),
    nothing: () => filters.group.unknown() || empty("clock", nobody(), "Choose other days, or clear the filters."),
    size: 200,
    words: ["Earlier", "Later"],
    every: 30_000,
  });
  const file = () => fileName("attendance", filters.group.value(), "csv");
  const exporting = exportButton("Export CSV", "attendance.csv", file, wanted);
  return [heading("Attendance", `By the days of ${timeZone()}`, exporting), bar.element, days.element];
}
