// Choosing a person by name and face, among however many. A name alone never picks anybody.

import { get } from "../lib/api.js";
import { fill, h, syncList } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { fullName } from "../lib/names.js";
import { latestOnly } from "../lib/timing.js";
import { ask } from "./dialogs.js";
import { field, portrait, showError, who } from "./widgets.js";

const SHOWN = 6;
export const ID_HINT = "Optional, such as a staff number. Somebody who shares a name needs one.";
let pickers = 0;

export function detailsOf({ external_id, groups, active, lapsed, valid_until }) {
  const pass = valid_until && `${lapsed ? "pass ended" : "valid until"}: ${moment(valid_until)}`;
  return [external_id, ...groups, !active && !lapsed && "inactive", pass].filter(Boolean).join(" · ");
}

export const choiceOf = (person) => ({ name: fullName(person), person, fields: { person_id: person.id } });

/** The choice of somebody new. It refuses a name or an id that would mean somebody who is enrolled. */
async function newcomer(name, external_id) {
  const [holder] = (await get("people", { query: external_id ? { external_id } : { name } })).items;
  if (holder && external_id) throw new Error(`${holder.name} already has the id ${external_id}.`);
  if (holder) {
    throw new Error(`Somebody already has the name ${holder.name}. Pick them from the list, or give this person an id.`);
  }
  return { name, fields: { name, new: true, ...(external_id && { external_id }) } };
}

/** Returns `{element, input, choice}`. `choice()` resolves to `{name, fields}` and any `person`, or throws the fault.
 *
 * `fields` say who to the API. `newcomers` says whether somebody new may be meant: "never", "picked" if the list is to
 * offer that as a choice, or "typed" if any name is new that was typed and not picked.
 */
export function personPicker(label, signal, { without, newcomers = "never" } = {}) {
  const isNameField = newcomers === "typed";
  const group = `person-${++pickers}`;
  const placeholder = !isNameField && "Search by name or id";
  const input = h("input", { required: isNameField, autofocus: true, autocomplete: "off", placeholder });
  const id = h("input", { autocomplete: "off" });
  const idField = field("External id", id, ID_HINT);
  const somebodyNew = h("input", { type: "radio", name: group, onchange: () => pick(null) });
  const [list, outlet] = [h("div"), h("div")];
  let picked = null;

  const isNew = () => !picked && (isNameField || somebodyNew.checked);

  function pick(person) {
    picked = person;
    input.required = isNameField || isNew();
    idField.hidden = !isNew();
    if (isNameField && person) input.value = fullName(person);
  }

  function candidate(person) {
    const radio = h("input", { type: "radio", name: group, "aria-label": fullName(person) });
    radio.addEventListener("change", () => pick(person));
    const facts = h("span.facts", who(person, { bare: true }), h("small", detailsOf(person)));
    return h("label", radio, portrait(person), facts);
  }

  const search = latestOnly(signal, async (signal) => {
    const q = input.value.trim();
    const asked = [{ q, order: "name", limit: SHOWN + 1 }, ...(q ? [{ name: q }] : [])];
    const find = (query) => get("people", { query, signal });
    const [alike, exact] = q || !isNameField ? await Promise.all(asked.map(find)) : [];
    const people = [...(exact?.items ?? []), ...(alike?.items ?? [])].filter(({ id }) => id !== without);
    syncList(list, people, candidate);
    const hint = alike?.next_cursor
      ? "There are more. Type more of the name."
      : !people.length && !isNameField && "Nobody else has such a name or id.";
    fill(outlet, hint && h("small", hint));
  });
  const load = () => search().catch((error) => showError(outlet, error));

  input.addEventListener("input", () => {
    pick(null);
    list.querySelectorAll("input").forEach((radio) => (radio.checked = false));
    load();
  });
  pick(null);
  load();

  async function choice() {
    if (picked) return choiceOf(picked);
    if (isNew()) return newcomer(input.value, id.value.trim());
    throw new Error("Pick a person from the list.");
  }

  const hint = isNameField && "A new name makes a new person. For somebody who is enrolled, pick them from the list.";
  const offer = newcomers === "picked" && h("label", somebodyNew, "Somebody new, with the name that is typed");
  const choices = h("div.candidates", { role: "radiogroup", "aria-label": "People" }, list, offer);
  return { element: h("div.picker", field(label, input, hint), choices, outlet, idField), input, choice };
}

/** One question whose answer is a person. `act` gets the choice. */
export function askForPerson({ label, before, after, without, act, ...question }) {
  let picker;
  const content = (signal) => [before, (picker = personPicker(label, signal, { without })).element, after];
  ask({ ...question, content, act: async () => act(await picker.choice()) });
}
