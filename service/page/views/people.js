// Everybody who is enrolled, searched and paged by the service.

import { acceptDrops } from "../components/enroll-files.js";
import { enroll } from "../components/enroll.js";
import { filterBar, plainFilter } from "../components/filters.js";
import { groupFilter } from "../components/groups.js";
import { pagedList } from "../components/paged-list.js";
import { detailsOf } from "../components/person-picker.js";
import { button, empty, heading, portrait, select, who } from "../components/widgets.js";
import { h, setText } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { isAdmin } from "../lib/session.js";
import { onBeat, state } from "../lib/store.js";

let lastAddress = null;

/** The list as the user left it, if they came from there. */
export function backToPeople(event) {
  if (lastAddress !== location.hash) return;
  event.preventDefault();
  history.back();
}

function personCard(person) {
  const unusable = person.unusable_samples > 0 && `, ${person.unusable_samples} unusable`;
  const facts = h(
    "div.facts",
    who(person, { bare: true }),
    h("p.muted", count(person.samples, "sample"), unusable),
    h("p.muted", detailsOf(person)),
  );
  const href = `#/people/${person.id}`;
  return h("li", h("a.card.person", { href, onclick: () => (lastAddress = href) }, portrait(person), facts));
}

export async function peopleView({ signal, query }) {
  const summary = h("span");
  const search = h("input", { type: "search", autocomplete: "off", placeholder: "Name or id" });
  const filters = {
    q: plainFilter("Find a person", search, "q", query.get("q")),
    group: await groupFilter(query.get("group"), signal),
    active: plainFilter(
      "Status",
      select({ "": "Any", true: "Active", false: "Inactive" }),
      "active",
      query.get("active"),
    ),
  };
  const bar = filterBar(filters, () => people.restart());
  const advice = isAdmin() ? "Drop photos or clips of one person here, or record them." : "An admin can enroll people.";
  const nothing = () =>
    bar.isSet()
      ? filters.group.unknown() || empty("person", "Nobody matches", "Try a part of the name, or the whole id.")
      : empty("person", "Nobody is enrolled yet", advice);
  const people = await pagedList(signal, {
    path: "people",
    query: () => ({ ...bar.query(), order: "name" }),
    list: h("ul.people"),
    make: personCard,
    nothing,
    size: 60,
    words: ["Previous", "Next"],
  });
  lastAddress = null;
  search.addEventListener("input", () => search.dispatchEvent(new Event("change", { bubbles: true })));
  onBeat(signal, () => state.status && setText(summary, count(state.status.people, "person", "people")));
  const enrolling = isAdmin() && button("Enroll a person", () => enroll(), { kind: "primary", icon: "plus" });
  const view = h("div.droppable", heading("People", summary, enrolling), bar.element, people.element);
  return isAdmin() ? acceptDrops(view, (files) => enroll({ files })) : view;
}
