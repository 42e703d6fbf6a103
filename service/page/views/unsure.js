// The visits that came close to somebody's name, to go through in a row.

import { correct } from "../components/corrections.js";
import { answerButtons } from "../components/guesses.js";
import { steadyList } from "../components/paged-list.js";
import { dressed } from "../components/recognition-card.js";
import { button, captioned, empty, heading, portraitOf, visitCrop, whoIs } from "../components/widgets.js";
import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { isCameraAdmin, isLimited } from "../lib/session.js";

function guessCard(visit) {
  const { id, candidates, first_seen, camera_name } = visit;
  // The next card takes the focus, so that Enter answers one after the other.
  const onAnswered = () => (card.nextElementSibling ?? card.previousElementSibling)?.querySelector("button")?.focus();
  const card = h(
    "li.card.guess",
    h(
      "div.compared",
      captioned(visitCrop(id), "This visit"),
      candidates.map(portraitOf),
    ),
    h("div.facts", h("p.title", whoIs(visit)), h("p.muted", moment(first_seen), " · ", h("bdi", camera_name))),
    isCameraAdmin() &&
      h(
        "div.actions",
        answerButtons(visit, { onAnswered }),
        button("Someone else", () => correct(visit), { kind: "quiet" }),
      ),
  );
  return card;
}

export async function unsureView({ signal }) {
  const visits = await steadyList(signal, {
    path: "recognitions",
    query: () => ({ reason: "unsure" }),
    list: h("ul.groups"),
    make: guessCard,
    dress: (visit) => ({ ...dressed(visit), score: null }),
    nothing: () => empty("check", "Nothing to go through", "A visit comes here if its face just misses a name."),
    every: 5000,
  });
  const effect = `Each yes names the visit${isLimited() ? "" : ", and teaches that face"}`;
  return [heading("Unsure", effect, visits.sorting), visits.element];
}
