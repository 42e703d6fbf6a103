// Giving several unknown visits one name. Only those that the user has seen and left ticked get it.

import { post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { cameraName } from "../lib/store.js";
import { form, openDialog, submitButton } from "./dialogs.js";
import { stored } from "./enrollment.js";
import { cropTicker } from "./face-picker.js";
import { personPicker } from "./person-picker.js";
import { button, note, visitCrop, who } from "./widgets.js";

const WEAK = "These are weak hits, which may show a look-alike. Tick only those that you are sure of.";

/** Without a person, it asks who. `face` is a picture of what was searched for, to compare the visits with. */
export function nameVisits(visits, { person, face } = {}) {
  const make = ({ close, signal }) => {
    const describe = ({ first_seen, camera_id }) => `${moment(first_seen)}, ${cameraName(camera_id)}`;
    const [sure, weak] = [false, true].map((isWeak) => visits.filter(({ weak = false }) => weak === isWeak));
    const tickers = [cropTicker(sure, visitCrop, describe, true), cropTicker(weak, visitCrop, describe, false)];
    const ticked = () => tickers.flatMap(({ ticked }) => ticked());
    const picker = !person && personPicker("Name", signal, { newcomers: "typed" });
    const content = [
      person ? h("p", "As ", who(person)) : picker.element,
      face && h("div.beside", face, h("p.muted", "This is the face that was searched for.")),
      h("p.muted", "The ticked visits get the name, and the best of them become samples. Untick anybody else."),
      tickers[0].element,
      weak.length > 0 && [note("warning", WEAK), tickers[1].element],
    ];
    const body = h("div");

    async function send() {
      if (!ticked().length) throw new Error("Tick at least one visit.");
      const fields = person ? { person_id: person.id } : (await picker.choice()).fields;
      const enrollment = await post("recognitions/name", { ...fields, recognition_ids: ticked() });
      const footer = h("footer", button("Done", close, { kind: "primary" }));
      fill(body, h("div.stack", stored(enrollment, signal), footer))
        .querySelector("footer button")
        .focus();
    }

    return fill(body, form(content, [button("Cancel", close), submitButton("Name them")], send));
  };
  openDialog("Name these visits", make, { wide: true });
}
