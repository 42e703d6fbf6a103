// What the gallery has found wrong with itself, each with its cure.

import { deleteMisplaced, mergePair, moveMisplaced } from "../components/cures.js";
import { enroll } from "../components/enroll.js";
import { pagedList } from "../components/paged-list.js";
import { acting, button, captioned, empty, heading, portraitOf, sampleCrop, who } from "../components/widgets.js";
import { all } from "../lib/api.js";
import { fill, h, setText } from "../lib/dom.js";
import { findings, isAccepted, toggleAccepted } from "../lib/findings.js";
import { count } from "../lib/format.js";
import { fullName } from "../lib/names.js";
import { isAdmin } from "../lib/session.js";
import { onBeat } from "../lib/store.js";
import { unlessFromRequest } from "../lib/timing.js";

const MOST_WEAK_SHOWN = 3;

const named = (person) => who(person, { linked: true });
const cure = (text, act) => button(text, act, { kind: "primary" });
const pairOf = ({ person, other, sample_ids }) =>
  [person, other].map((each, index) => captioned(sampleCrop(sample_ids[index]), fullName(each)));

/** The best of their other samples. Their portrait may be the very one that is misplaced. */
function ownFace({ person, sample_ids }) {
  const frame = h("div", h("div.crop"));
  function show(samples) {
    const [best] = samples.filter(({ id }) => !sample_ids.includes(id)).sort((a, b) => b.quality - a.quality);
    if (best) fill(frame, sampleCrop(best.id));
  }
  all(`people/${person.id}/samples`).then(show, unlessFromRequest);
  return captioned(frame, fullName(person));
}

/** For each kind: its pictures, what it says, its cures, and the words that accept it as it is. */
const KINDS = {
  misplaced_sample(finding) {
    const { person, other, sample_ids } = finding;
    const samples = count(sample_ids.length, "sample");
    const caption = sample_ids.length === 1 ? "This sample" : `1 of ${sample_ids.length}`;
    const deleting = () => deleteMisplaced(finding);
    return {
      pictures: [ownFace(finding), captioned(sampleCrop(sample_ids[0]), caption), other && portraitOf(other)],
      title: [`${samples} of `, named(person), " may show ", other ? named(other) : "somebody else"],
      advice: "A sample in the wrong place can give its owner's name to the person whom it shows.",
      cures: other
        ? [cure("Move", () => moveMisplaced(finding)), button("Delete", deleting)]
        : cure("Delete", deleting),
      acceptance: "It is right",
    };
  },
  same_face: (finding) => ({
    pictures: pairOf(finding),
    title: [named(finding.person), " and ", named(finding.other), " may be one person"],
    advice: "One face under two names may get either, or neither. Twins look the same, and should stay apart.",
    cures: button("Merge", () => mergePair(finding)),
    acceptance: "They are two people",
  }),
  lookalikes: (finding) => ({
    pictures: pairOf(finding),
    title: [named(finding.person), " and ", named(finding.other), " look alike"],
    advice: "They may be mixed up. Enroll both again, on the camera that will see them.",
    cures: [finding.person, finding.other].map((person) =>
      button(h("span", "Add samples of ", h("bdi", fullName(person))), () => enroll({ person })),
    ),
    acceptance: "Leave it",
  }),
  weak_samples: ({ person, sample_ids }) => ({
    pictures: sample_ids.slice(0, MOST_WEAK_SHOWN).map((id) => captioned(sampleCrop(id), fullName(person))),
    title: [named(person), " has only weak samples"],
    advice: "They will often go unnamed. Add a sharp, well-lit photo from the front.",
    cures: cure("Add samples", () => enroll({ person })),
    acceptance: "Leave it",
  }),
};

function findingCard(finding) {
  const { pictures, title, advice, cures, acceptance } = KINDS[finding.kind](finding);
  const toggle = (text) =>
    button(
      text,
      acting(() => toggleAccepted(finding)),
      { kind: "quiet" },
    );
  if (finding.isAccepted) {
    return h("li.card.finding.accepted", h("div.facts", h("p.muted", title)), h("div.actions", toggle("Show again")));
  }
  return h(
    "li.card.finding",
    h("div.compared", pictures),
    h("div.facts", h("p", title), h("p.muted", advice)),
    h("div.actions", isAdmin() && cures, toggle(acceptance)),
  );
}

export async function findingsView({ signal }) {
  const summary = h("span");
  const list = await pagedList(signal, {
    path: "gallery/findings",
    list: h("ul.groups"),
    make: findingCard,
    dress: (finding) => ({ ...finding, isAccepted: isAccepted(finding) }),
    nothing: () => empty("check", "No findings", "Misplaced or weak samples, and people who look the same, come here."),
    words: ["Previous", "Next"],
    every: 5000,
  });
  const progress = () =>
    findings.complete ? "Everybody has been checked" : "The gallery is still being checked, so there may be more";
  onBeat(signal, () => setText(summary, progress()));
  return [heading("Findings", summary), list.element];
}
