// The dialog that enrolls a person, from whichever source.
//
// A source is `{element, verb, gather}`. `gather(say)` resolves to `{files}` or to the enrollment's other fields.

import { form, openDialog, submitButton } from "./dialogs.js";
import { fill, h } from "../lib/dom.js";
import { cameraSource } from "./enroll-camera.js";
import { fileSource } from "./enroll-files.js";
import { webcamSource } from "./enroll-webcam.js";
import { Enrollee, offer, report } from "./enrollment.js";
import { choiceOf, personPicker } from "./person-picker.js";
import { button, visitCrop, who, working } from "./widgets.js";

const SOURCES = [
  ["Files", fileSource],
  ["Camera", cameraSource],
  ["Webcam", webcamSource],
];

/** Stands in for the picker once the person is known. They go by their id, since their name may change meanwhile. */
const given = (person) => ({ element: h("p", "For ", who(person)), choice: () => choiceOf(person) });

/** `makeChooser(use)` returns what stands above the source, and calls `use` with each source's maker.
 *
 * Unless the source `hasMore`, nothing further is offered once it is enrolled.
 */
function openEnrollment(title, person, makeChooser, { hasMore = true } = {}) {
  openDialog(title, ({ close, signal }) => {
    const asking = () => (person ? given(person) : personPicker("Name", signal, { newcomers: "typed" }));
    const [body, whom, panel, submit] = [h("div"), h("div"), h("div"), submitButton("Enroll")];
    let naming = asking();
    let source, maker, life;

    function use(make) {
      life?.abort();
      life = new AbortController();
      maker = make;
      source = make(life.signal);
      submit.textContent = source.verb;
      fill(panel, source.element);
    }

    function again(next) {
      naming = next;
      fill(whom, naming.element);
      fill(body, entry);
      use(maker);
      naming.input?.dispatchEvent(new Event("input"));
      (naming.input ?? submit).focus();
    }

    /** `enrolled` is the person, once an enrollment has been stored for them. */
    function nextSteps(enrolled) {
      if (!enrolled) return [button("Start again", () => again(naming)), button("Close", close)];
      return [
        hasMore && !person && button("Somebody else", () => again(asking())),
        hasMore && button("Enroll more", () => again(given(enrolled))),
        button("Done", close, { kind: "primary" }),
      ];
    }

    async function send(outlet) {
      const { signal } = life;
      const say = (text) => fill(outlet, working(text));
      signal.addEventListener("abort", () => fill(outlet));
      const enrollee = new Enrollee(await naming.choice());
      const offered = { ...enrollee.fields, ...(await source.gather(say)) };
      const outcome = await offer(offered, signal);
      life.abort();
      life = new AbortController();
      const footer = h("footer");
      enrollee.onChange = () => fill(footer, nextSteps(enrollee.person));
      enrollee.onChange();
      const result = h("div.stack", { tabindex: -1 }, report(outcome, offered, enrollee, life.signal), footer);
      fill(body, result);
      result.focus();
    }

    signal.addEventListener("abort", () => life.abort());
    const entry = form([fill(whom, naming.element), makeChooser(use), panel], [button("Cancel", close), submit], send);
    return fill(body, entry);
  });
}

export function enroll({ person, files = [] } = {}) {
  openEnrollment(person ? "Add samples" : "Enroll a person", person, (use) => {
    use((signal) => fileSource(signal, files.splice(0)));
    const choices = SOURCES.map(([text, make], index) =>
      h("label", h("input", { type: "radio", name: "source", checked: index === 0, onchange: () => use(make) }), text),
    );
    return h("div.segments", { role: "radiogroup", "aria-label": "Learn from" }, choices);
  });
}

export function enrollRecognition({ id, person }) {
  const source = () => ({
    element: h(
      "div.beside",
      visitCrop(id),
      h("p.muted", "The best crops of this recognition become samples, and it takes the name in the history."),
    ),
    verb: "Enroll",
    async gather(say) {
      say("Learning the face…");
      return { recognition_id: id };
    },
  });
  openEnrollment("Enroll this face", person, (use) => use(source), { hasMore: false });
}
