// The dialogs that cure a finding of the gallery.

import { patch, post, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { fullName } from "../lib/names.js";
import { ask } from "./dialogs.js";
import { cropTicker } from "./face-picker.js";
import { field, note, sampleCrop, select, toast, who } from "./widgets.js";

const LEARNED = " Samples that the service has learned since, and that resemble them most, are deleted.";

/** Moves a sample, or deletes it if there is no receiver or they have that very sample. */
async function takeAway(id, receiver) {
  try {
    await (receiver ? patch(`samples/${id}`, { person_id: receiver.id }) : remove(`samples/${id}`));
  } catch (error) {
    if (error.problem?.reason === "duplicate") return takeAway(id);
    // A learned sample leaves with the one that it came of.
    if (error.status !== 404 || !error.message.includes(id)) throw error;
  }
}

function askToTakeAway({ sample_ids }, receiver, words, question) {
  const items = sample_ids.map((id, index) => ({ id, title: `Sample ${index + 1}` }));
  const { element, ticked } = cropTicker(items, sampleCrop, ({ title }) => title, true);
  async function act() {
    if (!ticked().length) throw new Error("Tick at least one sample.");
    for (const id of ticked()) await takeAway(id, receiver);
    toast(`${count(ticked().length, "sample")} ${receiver ? `moved to ${fullName(receiver)}` : "deleted"}.`);
  }
  ask({ ...question, content: [h("p", words, LEARNED), element], act });
}

export function moveMisplaced(finding) {
  const words = ["The ticked samples go to ", who(finding.other), ", and the visits that they named are judged again."];
  askToTakeAway(finding, finding.other, words, { title: "Move these samples?", verb: "Move" });
}

export function deleteMisplaced(finding) {
  const words = [who(finding.person), " is learned again without the ticked samples."];
  askToTakeAway(finding, null, words, { title: "Delete these samples?", verb: "Delete", danger: true });
}

export function mergePair({ person, other }) {
  const title = (each, when) => `${fullName(each)}, enrolled ${when}`;
  const staying = select({ [other.id]: title(other, "first"), [person.id]: title(person, "later") }, other.id);
  ask({
    title: "Merge two people?",
    content: [
      note("warning", "Twins, and some siblings, look like one person to the service. Merge only if you are sure."),
      field("Person who stays", staying, "They get the other's samples and history. It can be undone on their page."),
    ],
    verb: "Merge",
    async act() {
      const [leaving, kept] = staying.value === other.id ? [person, other] : [other, person];
      await post(`people/${leaving.id}/merge`, { into: kept.id });
      toast(`${fullName(leaving)} was merged into ${fullName(kept)}.`);
    },
  });
}
