// Answering "Is this Ann?" with one tap.

import { post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { fullName } from "../lib/names.js";
import { isLimited } from "../lib/session.js";
import { announceChange } from "../lib/store.js";
import { acting, button, toast } from "./widgets.js";

const named = (person) => `The visit is ${fullName(person)}'s${isLimited() ? "" : ", and its face is being learned"}.`;

/** Says that an unverified name is right. */
export function confirmButton({ id, person }) {
  async function confirm() {
    await post(`recognitions/${id}/correction`, { verdict: "person", person_id: person.id });
    toast(named(person));
    announceChange();
  }
  return button("Confirm", acting(confirm), { kind: "link" });
}

/** A button for each candidate, and one for none of them. `onAnswered` is called once the service has the answer. */
export function answerButtons({ id, candidates }, { kind, onAnswered } = {}) {
  function answer(verdict, outcome) {
    buttons.forEach((each) => (each.ariaDisabled = "true"));
    return post(`recognitions/${id}/correction`, verdict).then(
      () => (toast(outcome), onAnswered?.(), announceChange()),
      (error) => (toast(error.message), buttons.forEach((each) => (each.ariaDisabled = null))),
    );
  }

  // A disabled button would lose the focus, and with it the user's place in the list.
  const choice = (text, verdict, outcome, options) =>
    button(text, (event) => event.currentTarget.ariaDisabled || answer(verdict, outcome), options);
  const buttons = candidates.map((person) =>
    choice(
      candidates.length > 1 ? h("bdi", fullName(person)) : "Yes",
      { verdict: "person", person_id: person.id },
      named(person),
      { kind: kind ?? "primary" },
    ),
  );
  buttons.push(choice("No, a stranger", { verdict: "stranger" }, "The visit is a stranger's.", { kind }));
  return buttons;
}
