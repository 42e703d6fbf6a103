// Entries and exits that an admin adds where the cameras have missed somebody.

import { remove, request } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { fullName } from "../lib/names.js";
import { ask } from "./dialogs.js";
import { pagedList } from "./paged-list.js";
import { askForPerson } from "./person-picker.js";
import { ACTIONS, tableOf } from "./records.js";
import { button, field, select, who } from "./widgets.js";

const WAYS = { true: "Came in", false: "Went out" };

/** Returns `{element, save}`. */
function passageTime() {
  const input = h("input", { type: "datetime-local", max: "9999-12-30T00:00" });
  const hint = "Leave it empty for now. Their latest passage decides whether they are inside.";

  function save(person, inside) {
    const at = input.value ? new Date(input.value) : undefined;
    if (at > Date.now()) throw new Error("This time is still to come.");
    return request("PUT", `presence/${person.id}`, { body: { inside, at } });
  }

  return { element: field("When", input, hint), save };
}

export function addPassage() {
  const [way, time] = [select(WAYS), passageTime()];
  askForPerson({
    title: "Sign somebody in or out",
    label: "Person",
    after: [field("Passage", way), time.element],
    verb: "Save",
    act: ({ person }) => time.save(person, way.value === "true"),
  });
}

export function signOutButton(person) {
  function signOut() {
    const time = passageTime();
    const content = [h("p", who(person), " gets an exit that is marked as manual."), time.element];
    ask({ title: "Sign them out?", content, verb: "Sign out", act: () => time.save(person, false) });
  }
  return button("Sign out", signOut, { kind: "link", label: `Sign out ${fullName(person)}` });
}

function cellsOf({ id, person, inside, at }) {
  function askToRemove() {
    const content = h("p", who(person), ` ${WAYS[inside].toLowerCase()}: ${moment(at)}. It will no longer count.`);
    ask({ title: "Remove this passage?", content, verb: "Remove", danger: true, act: () => remove(`passages/${id}`) });
  }
  const passage = h("div.badged", h("span", WAYS[inside]), h("span.muted", moment(at)));
  return [who(person, { linked: true }), passage, button("Remove", askToRemove, { kind: "link" })];
}

export async function manualPassages(signal) {
  const passages = await pagedList(signal, {
    path: "passages",
    ...tableOf("Added by hand", ["Person", "Passage", ACTIONS], cellsOf),
    nothing: () => h("p.muted", "Nobody has been signed in or out by hand."),
    size: 20,
  });
  return h("section.by-hand", h("h2", "Added by hand"), passages.element);
}
