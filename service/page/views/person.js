// One person and their samples.

import { acceptDrops } from "../components/enroll-files.js";
import { enroll } from "../components/enroll.js";
import { icon } from "../components/icons.js";
import * as actions from "../components/person-actions.js";
import { detailsOf } from "../components/person-picker.js";
import { sampleTile } from "../components/sample-tile.js";
import { button, empty, exportButton, heading, note, who } from "../components/widgets.js";
import { all, get } from "../lib/api.js";
import { h, setText, syncList } from "../lib/dom.js";
import { count, fileName, moment } from "../lib/format.js";
import { fullName } from "../lib/names.js";
import { isAdmin, isCameraAdmin, isLimited, seesLearning, seesSamples } from "../lib/session.js";
import { follow } from "../lib/store.js";
import { backToPeople } from "./people.js";

export async function personView({ signal, id }) {
  const [name, summary, grid, merges] = [h("bdi"), h("span"), h("ul.samples"), h("div.stack.notes")];
  const whyNone = isLimited()
    ? "None of their samples was uploaded, or came from this key's cameras."
    : "This person is not recognized until they are enrolled again.";
  const nothing = empty("person", "No samples", whyNone);
  const gone = empty("person", "There is no such person", "They have been merged or deleted.");
  const [path, view] = [`people/${encodeURIComponent(id)}`, h("div.droppable")];
  const undo = button("Undo learning", () => actions.undoLearning(person));
  const split = button("Split", () => actions.splitPerson(person, samples));
  let person, samples;

  function mergeNote(merged) {
    const undoing = isAdmin() && button("Undo merge", () => actions.undoMerge(person, merged), { kind: "link" });
    return note("info", h("p", who(merged), ` was merged into this person. ${moment(merged.merged_at)}`), undoing);
  }

  async function load(signal) {
    const own = (part) => (seesSamples() ? all(`${path}/${part}`, { signal }) : []);
    try {
      person = await get(path, { signal });
      samples = await own("samples");
      syncList(merges, await own("merges"), mergeNote);
    } catch (error) {
      if (error.status !== 404) throw error;
      [view.hidden, gone.hidden] = [true, false];
      return;
    }
    const learned = person.learned_samples ? `, ${person.learned_samples} learned` : "";
    setText(name, person.name);
    setText(summary, [count(person.samples, "sample") + learned, detailsOf(person)].filter(Boolean).join(" · "));
    syncList(grid, samples, sampleTile);
    [view.hidden, gone.hidden, nothing.hidden] = [false, true, person.samples > 0];
    [undo.hidden, split.hidden] = [!person.learned_samples, person.samples < 2];
  }

  await follow(signal, load)();
  const controls = isAdmin() && [
    button("Add samples", () => enroll({ person }), { kind: "primary", icon: "plus" }),
    undo,
    button("Rename", () => actions.renamePerson(person)),
    button("Details", () => actions.editDetails(person)),
    button("Merge", () => actions.mergePerson(person)),
    split,
    exportButton("Export", `${path}/export`, () => fileName("person", fullName(person), "zip")),
    button("Delete", () => actions.deletePerson(person), { kind: "risky" }),
  ];
  const link = (text, view) => [" · ", h("a", { href: `#/${view}?who=${encodeURIComponent(id)}` }, text)];
  const links = [
    link("Recognitions", "history"),
    isCameraAdmin() && link("Find unknown visits", "search"),
    seesLearning() && link("Enrollments", "enrollments"),
    seesSamples() && link("Corrections", "corrections"),
  ];
  view.append(heading(name, [summary, links], controls), merges, nothing, grid);
  if (isAdmin()) acceptDrops(view, (files) => enroll({ person, files }));
  return [h("a.back", { href: "#/people", onclick: backToPeople }, icon("back"), "All people"), gone, view];
}
