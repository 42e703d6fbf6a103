// The controls by which lists are narrowed. Each is `{element, value, query, clear}`; `value` goes into the address.

import { get } from "../lib/api.js";
import { fill, h, setText } from "../lib/dom.js";
import { dayOf } from "../lib/format.js";
import { fullName } from "../lib/names.js";
import { showInAddress } from "../lib/place.js";
import { cameraName, follow, onBeat, state } from "../lib/store.js";
import { askForPerson } from "./person-picker.js";
import { button, field, option } from "./widgets.js";

const OTHER = "other";

export function plainFilter(label, control, parameter, given) {
  control.value = given ?? "";
  const value = () => control.value.trim();
  return {
    element: field(label, control),
    value,
    query: () => ({ [parameter]: value() }),
    clear: () => (control.value = ""),
  };
}

/** An id in the address stays the filter even if nothing has it any more. */
export function cameraFilter(given, signal) {
  const control = h("select", option(given ?? "", ""));
  let shown;
  onBeat(signal, () => {
    const [chosen, known] = [control.value, [...state.cameras, ...state.removedCameras].map(({ id }) => id)];
    const choices = [...new Set([...known, chosen].filter(Boolean))].map((id) => [id, cameraName(id)]);
    if (shown === (shown = JSON.stringify(choices))) return;
    fill(
      control,
      option("", "Every camera"),
      choices.map((choice) => option(...choice)),
    ).value = chosen;
  });
  return plainFilter("Camera", control, "camera_id", given);
}

/** `kinds` are further choices: `{value: [words, query]}`. */
export async function personFilter(given, signal, kinds = {}) {
  const isPerson = (value) => value && !Object.hasOwn(kinds, value);
  const own = option(isPerson(given) ? given : "", "");
  const others = Object.entries(kinds).map(([value, [words]]) => option(value, words));
  const control = h("select", option("", "Everybody"), others, own, option(OTHER, "A person…"));
  const filter = plainFilter("Who", control, "person_id", given);
  let before = control.value;

  const name = follow(signal, async (signal) => {
    if ((own.hidden = !own.value)) return;
    const person = await get(`people/${encodeURIComponent(own.value)}`, { signal }).catch((error) => {
      if (error.status !== 404) throw error;
    });
    setText(own, person ? fullName(person) : "(deleted person)");
  });

  control.addEventListener("change", (event) => {
    if (control.value !== OTHER) return (before = control.value);
    event.stopPropagation();
    control.value = before;
    return askForPerson({
      title: "Whose?",
      label: "Person",
      verb: "Show",
      act({ person }) {
        Object.assign(own, { value: person.id, textContent: fullName(person), hidden: false, selected: true });
        control.dispatchEvent(new Event("change", { bubbles: true }));
      },
    });
  });
  await name();
  const clear = () => (before = filter.clear());
  const query = () => (isPerson(control.value) ? filter.query() : kinds[control.value]?.[1]);
  return { ...filter, clear, query, name: () => isPerson(control.value) && own.textContent };
}

/** A day with no time is all of it, and the end of a span includes its day or minute.
 *
 * Unless it is `withTime`, it asks for a date, and leaves it to the service when that day starts. `usualDay()` gives
 * the day for a time that is typed without one.
 */
function timeFilter(label, parameter, given, { withTime = true, usualDay }) {
  const [day, time] = [
    h("input", { type: "date", max: "9999-12-30" }),
    h("input", { type: "time", "aria-label": `${label}, time` }),
  ];
  const fault = h("small.fault", { hidden: true }, "This is not complete, so it does not apply yet.");
  [day.value, time.value = ""] = (given ?? "").split("T");
  time.addEventListener("change", () => time.value && !day.value && (day.value = usualDay()));

  function query() {
    if (!day.value) return {};
    const moment = new Date(`${day.value}T${time.value || "00:00"}`);
    if (parameter === "until" && time.value) moment.setTime(moment.getTime() + 60_000);
    else if (parameter === "until") moment.setDate(moment.getDate() + 1);
    if (Number.isNaN(moment.getTime())) return {};
    return { [parameter]: withTime ? moment.toISOString() : dayOf(moment) };
  }

  const element = h("div.moment", field(label, day), withTime && time, fault);
  element.addEventListener("focusout", () => (fault.hidden = !day.validity.badInput && !time.validity.badInput));
  const clear = () => ([day.value, time.value, fault.hidden] = ["", "", true]);
  return { element, value: () => day.value && [day.value, time.value].filter(Boolean).join("T"), query, clear };
}

/** `filters` are by their name in the address. Returns `{element, query, isSet}`. */
export function filterBar(filters, onChange) {
  const every = Object.values(filters);
  const isSet = () => every.some(({ value }) => value());

  const values = () => Object.fromEntries(Object.entries(filters).map(([name, { value }]) => [name, value()]));
  let applied = JSON.stringify(values());

  function apply() {
    if (applied === (applied = JSON.stringify(values()))) return; // As when a field is left, by a click on a result.
    showInAddress(values());
    clearing.disabled = !isSet();
    onChange();
  }

  function clearAll() {
    every.forEach(({ clear }) => clear());
    element.querySelector("select, input").focus();
    apply();
  }

  const clearing = button("Clear", clearAll, { kind: "quiet", label: "Clear filters" });
  const element = h(
    "div.filters",
    { role: "search", onchange: apply },
    every.map(({ element }) => element),
    clearing,
  );
  clearing.disabled = !isSet();
  return { element, isSet, query: () => Object.assign({}, ...every.map(({ query }) => query())) };
}

/** From and Until. A time that is typed alone takes the other end's day, and today only if that has none. */
export function spanFilters(query, options) {
  const dayOfEnd = (end) => () => span[end].value().split("T")[0] || dayOf(new Date());
  const span = {
    since: timeFilter("From", "since", query.get("since"), { ...options, usualDay: dayOfEnd("until") }),
    until: timeFilter("Until", "until", query.get("until"), { ...options, usualDay: dayOfEnd("since") }),
  };
  return span;
}
