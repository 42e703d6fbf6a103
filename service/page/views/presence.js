// Who is inside, on the screen and as a list to print and tick off.

import { filterBar } from "../components/filters.js";
import { groupFilter } from "../components/groups.js";
import { addPassage, manualPassages, signOutButton } from "../components/passages.js";
import { ACTIONS, tableOf } from "../components/records.js";
import { button, empty, heading, note, showError, who, working } from "../components/widgets.js";
import { get } from "../lib/api.js";
import { fill, h, setText, syncList } from "../lib/dom.js";
import { count, moment } from "../lib/format.js";
import { isAdmin, isLimited } from "../lib/session.js";
import { cameraName, follow, onBeat, state } from "../lib/store.js";

const stamp = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });

/** What each means is written under the list, since paper and phones have no tooltips. */
const MARKS = {
  doubtful: {
    applies: ({ doubtful }) => doubtful,
    meaning: (hours) => `Came in over ${count(hours, "hour")} ago, so their exit was probably missed.`,
  },
  manual: { applies: ({ manual }) => manual, meaning: () => "An admin signed them in." },
  unverified: { applies: ({ verified }) => !verified, meaning: () => "The name is a guess. It may be a stranger." },
  inactive: {
    applies: ({ active }) => !active,
    meaning: () => "Cameras no longer name them, so none will sign them out.",
  },
};

const marksOf = (entry) => Object.keys(MARKS).filter((mark) => MARKS[mark].applies(entry));
const badge = (mark) => h("span.badge", { class: mark !== "manual" && "warning" }, mark);

/** The last page's figures, with the items of all. */
async function everybody(query, signal) {
  const items = [];
  let page;
  do {
    page = await get("presence", { query: { ...query, cursor: page?.next_cursor }, signal });
    items.push(...page.items);
  } while (page.next_cursor);
  return { ...page, items };
}

/** All that a row shows, so that it is made anew when a camera is renamed or "Today" has passed. */
const dress = (entry) => ({
  person: entry.person,
  marks: marksOf(entry),
  since: moment(entry.since),
  door: entry.camera_id && cameraName(entry.camera_id),
});

function cellsOf({ person, marks, since, door }) {
  const id = person.external_id && h("bdi.muted", person.external_id);
  const name = h("div.badged", who(person, { linked: true, bare: true }), id, marks.map(badge));
  return [h("span.tick"), name, since, door && h("bdi", door), isAdmin() && signOutButton(person)];
}

function namelessWords({ nameless_entries, nameless_exits, doubtful_hours }) {
  const passages = `${count(nameless_entries, "entry", "entries")} and ${count(nameless_exits, "exit")}`;
  return `In the last ${count(doubtful_hours, "hour")}, ${passages} had no name.`;
}

function lackingDirection() {
  if (isLimited()) return "This key sees only some cameras, so the list misses whoever passed any other.";
  const lacking = ["in", "out"].filter((way) => !state.cameras.some(({ direction }) => direction === way));
  const fault = {
    in: "No camera sees people come in.",
    out: "No camera sees people go out, so they stay on this list.",
    "in,out": "No camera has a direction, so none signs anybody in or out.",
  }[lacking];
  const start = isAdmin() ? "Under Live, edit" : "Ask an admin to edit";
  return state.status && fault && `${fault} ${start} each door's camera, and set its direction.`;
}

/** Why the cameras cannot keep this list. */
function gaps() {
  const blind = state.cameras.filter(({ direction, status }) => direction && ["paused", "offline"].includes(status));
  const missed = blind.map(({ name, status }) => `“${name}” is ${status}, so whoever passes it is missed.`);
  return [lackingDirection(), ...missed].filter(Boolean);
}

export async function presenceView({ signal, query }) {
  const groups = await groupFilter(query.get("group"), signal);
  const bar = filterBar({ group: groups }, restart);
  const { list, frame, make } = tableOf("Inside", ["Here", "Person", "Since", "Came in by", ACTIONS], cellsOf);
  const [summary, caveat, nameless] = [h("span", { "aria-live": "polite" }), h("strong"), h("p")];
  const [warnings, outlet, legend, printed] = [
    h("div.notes"),
    h("div.outlet"),
    h("ul.legend-of-marks"),
    h("p.printed"),
  ];
  const results = h("div.entries", frame, legend);
  let readAt;

  async function load(signal) {
    const { group } = bar.query();
    const roll = await everybody({ group }, signal);
    const marks = Object.keys(MARKS).filter((mark) => roll.items.some(MARKS[mark].applies));
    readAt = new Date();
    setText(summary, `${count(roll.items.length, "person", "people")}${group && ` of the group “${group}”`}`);
    setText(caveat, roll.notice);
    setText(nameless, namelessWords(roll));
    syncList(list, roll.items.map(dress), make);
    syncList(legend, marks, (mark) => h("li", badge(mark), " ", MARKS[mark].meaning(roll.doubtful_hours)));
    results.hidden = !roll.items.length;
    const advice = group ? "Clear the filter to see everybody." : "An entry shows here as it happens.";
    fill(outlet, results.hidden && (groups.unknown() || empty("person", "Nobody is known to be inside", advice)));
  }

  function restart() {
    results.hidden = true;
    setText(summary, "");
    fill(outlet, working("Loading…"));
    reload().catch((error) => showError(outlet, error));
  }

  // Nothing announces that somebody has turned doubtful, or has come straight back in.
  const reload = follow(signal, load, { every: 10_000 });
  const [, byHand] = await Promise.all([reload(), isAdmin() && manualPassages(signal)]);
  onBeat(signal, () => syncList(warnings, gaps(), (text) => note("warning", text)));
  const sign = () => setText(printed, `Printed ${stamp.format()}. The list is as of ${stamp.format(readAt)}.`);
  addEventListener("beforeprint", sign, { signal });
  const actions = [
    isAdmin() && button("Sign in or out", addPassage, { icon: "plus" }),
    button("Print", () => print(), { kind: "primary", icon: "print" }),
  ];
  return h(
    "div.roll",
    heading("Inside", summary, actions),
    printed,
    h("div.notes", note("info", caveat, nameless)),
    warnings,
    bar.element,
    outlet,
    results,
    byHand,
  );
}
