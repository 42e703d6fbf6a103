// Choosing among the groups that people are in.

import { all } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { listIn } from "../lib/format.js";
import { unlessFromRequest } from "../lib/timing.js";
import { plainFilter } from "./filters.js";
import { check, empty, field, option } from "./widgets.js";

const keyOf = (name) => name.normalize("NFKC").trim().replace(/\s+/g, " ").toLowerCase();
const isAmong = (name, names) => names.some((other) => keyOf(other) === keyOf(name));
const groupNames = async (signal) => (await all("groups", { signal })).map(({ name }) => name);

/** A filter by group. `unknown()` makes what stands for the list if nobody is in the group that the address names. */
export async function groupFilter(given, signal) {
  const control = h("select");
  let names = [];

  async function load(chosen) {
    const before = JSON.stringify(names);
    names = await groupNames(signal);
    if (control.length && JSON.stringify(names) === before) return;
    chosen ??= control.value;
    const own = names.find((name) => isAmong(name, [chosen]));
    const choices = [...names, ...(chosen && !own ? [chosen] : [])].map((name) => option(name, name));
    fill(control, option("", "Every group"), choices).value = own ?? chosen;
  }

  await load(given ?? "");
  control.addEventListener("focus", () => load().catch(unlessFromRequest));
  const unknown = () =>
    control.value &&
    !names.includes(control.value) &&
    empty("person", "There is no such group", `Nobody is in a group called “${control.value}”. Choose another.`);
  return { ...plainFilter("Group", control, "group", control.value), unknown };
}

/** A box to tick for each group, and a field for new ones. Returns `{element, chosen}`. */
export function groupChooser(legend, own) {
  const box = (name, checked) => check(h("input", { value: name, checked }), h("bdi", name));
  const known = h("fieldset.many", h("legend", legend), own.map((name) => box(name, true)));
  const typed = h("input", { autocomplete: "off" });

  function offer(names) {
    known.append(...names.filter((name) => !isAmong(name, own)).map((name) => box(name, false)));
    if (!known.elements.length) known.append(h("small", "Nobody is in a group yet."));
  }

  groupNames().then(offer, unlessFromRequest);
  const chosen = () => [...[...known.querySelectorAll(":checked")].map(({ value }) => value), ...listIn(typed.value)];
  return { element: h("div.stack", known, field("New groups", typed, "With commas between them.")), chosen };
}
