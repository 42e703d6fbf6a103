// Changing, merging, splitting and deleting a person.

import { patch, post, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, minuteOf, moment } from "../lib/format.js";
import { fullName } from "../lib/names.js";
import { ask } from "./dialogs.js";
import { cropTicker } from "./face-picker.js";
import { groupChooser } from "./groups.js";
import { askForPerson, ID_HINT } from "./person-picker.js";
import { check, field, sampleCrop, toast, who } from "./widgets.js";

export function renamePerson(person) {
  const name = h("input", { required: true, autofocus: true, autocomplete: "off", value: person.name });
  ask({
    title: "Rename",
    content: field("Name", name, "The history follows the new name."),
    verb: "Rename",
    act: () => patch(`people/${person.id}`, { name: name.value }),
  });
  name.select();
}

/** Only what was changed is sent, so that another admin's change to the rest stays. */
export function editDetails(person) {
  const id = h("input", { autofocus: true, autocomplete: "off", value: person.external_id });
  const groups = groupChooser("Groups", person.groups);
  const isAdmitted = person.active || person.lapsed;
  const active = h("input", { checked: isAdmitted });
  const storedEnd = person.valid_until ? minuteOf(new Date(person.valid_until)) : "";
  const end = h("input", { type: "datetime-local", name: "valid_until", value: storedEnd, max: "2999-12-31T00:00" });
  const changes = () => ({
    ...(id.value !== id.defaultValue && { external_id: id.value.trim() || null }),
    ...(JSON.stringify(groups.chosen()) !== JSON.stringify(person.groups) && { groups: groups.chosen() }),
    ...(active.checked !== isAdmitted && { active: active.checked }),
    ...(end.value !== storedEnd && { valid_until: end.value ? new Date(end.value).toISOString() : null }),
  });
  const content = [
    field("External id", id, "Their id in your staff list. People who have one may share a name."),
    groups.element,
    field("Valid until", end, "From then on they are inactive, until it is moved or cleared. Empty for no end."),
    check(active, "Active. Somebody inactive keeps their history, and is no longer named."),
  ];
  ask({ title: "Details", content, verb: "Save", act: () => patch(`people/${person.id}`, changes()) });
}

export function mergePerson(person) {
  askForPerson({
    title: "Merge two people",
    before: h(
      "p",
      "The samples, history and groups of ",
      who(person),
      " go to the person who stays, who is active for as long as either would have been.",
      " It can be undone on that person's page.",
    ),
    label: "Person who stays",
    without: person.id,
    verb: "Merge",
    async act({ person: kept }) {
      await post(`people/${person.id}/merge`, { into: kept.id });
      toast(`${fullName(person)} was merged into ${fullName(kept)}.`);
      await leaveFor(`#/people/${kept.id}`);
    },
  });
}

function askToSplit(person, question, how) {
  async function act() {
    const other = await post(`people/${person.id}/split`, how());
    toast(`${fullName(other)} is a person of their own, with ${count(other.samples, "sample")}.`);
  }
  ask({ ...question, act });
}

export function undoMerge(person, merged) {
  const name = h("input", { required: true, autocomplete: "off", value: merged.name });
  const words = "They get their samples, history, groups and pass back. Later visits go by face.";
  const content = [h("p", words), field("Name", name)];
  askToSplit(person, { title: "Undo this merge?", content, verb: "Undo" }, () => ({
    merged_id: merged.id,
    name: name.value,
  }));
}

export function splitPerson(person, samples) {
  const name = h("input", { required: true, autofocus: true, autocomplete: "off" });
  const id = h("input", { autocomplete: "off" });
  const { element, ticked } = cropTicker(
    samples,
    sampleCrop,
    ({ created_at }) => `Sample of ${moment(created_at)}`,
    false,
  );
  const content = [
    field("The other person's name", name),
    field("External id", id, ID_HINT),
    h("p", "Tick their samples. The visits that show their face go with them."),
    element,
  ];
  askToSplit(person, { title: "Split this person", content, verb: "Split", wide: true }, () => {
    if (!ticked().length) throw new Error("Tick at least one sample.");
    return { name: name.value, external_id: id.value.trim() || null, sample_ids: ticked() };
  });
}

/** Without a person, everybody's. */
export function undoLearning(person) {
  const what = person ? count(person.learned_samples, "sample") : "All samples";
  ask({
    title: "Undo what was learned?",
    content: h("p", `${what} that the service took from visits will be deleted. Those that you gave it stay.`),
    verb: "Undo",
    danger: true,
    act: () => remove("learned-samples", { query: { person_id: person?.id } }),
  });
}

export function deletePerson(person) {
  const loss = ` will be erased, with ${count(person.samples, "sample")} and every recognition. This cannot be undone.`;
  ask({
    title: "Delete this person?",
    content: h("p", who(person), loss),
    verb: "Delete",
    danger: true,
    async act() {
      await remove(`people/${person.id}`);
      toast(`${fullName(person)} was deleted.`);
      await leaveFor("#/people");
    },
  });
}

/** Resolves once the view of the person who is gone has stopped, so that it does not ask for them again. */
async function leaveFor(hash) {
  if (location.hash === hash) return;
  location.replace(hash);
  await new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
}
