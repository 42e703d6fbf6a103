// Searching the history by a photo, or by somebody who is enrolled.

import { acceptDrops } from "../components/enroll-files.js";
import { facePicker } from "../components/face-picker.js";
import { hits, keptWords } from "../components/hits.js";
import { askForPerson } from "../components/person-picker.js";
import { button, empty, heading, showError, working } from "../components/widgets.js";
import { formOf, get, post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { place, remember, showInAddress } from "../lib/place.js";
import { session } from "../lib/session.js";
import { latestOnly } from "../lib/timing.js";

const SHOWN = 200;

/** The photo of each sign-in's latest search, for Back. It stays in memory, since the tab's history goes to disk. */
const photos = new WeakMap();

function keep({ person, file, box }) {
  const searched = file && Date.now();
  if (file) photos.set(session(), { file, box, searched });
  remember({ searched });
  showInAddress({ who: person?.id });
}

/** What was searched for at this place in the tab's history. It is searched again, so that nothing erased shows. */
async function askedBefore(query, signal) {
  const [id, photo] = [query.get("who"), photos.get(session())];
  if (id) return { person: await get(`people/${encodeURIComponent(id)}`, { signal }) };
  return photo?.searched === place().searched ? photo : null;
}

export async function searchView({ signal, query }) {
  const advice = `Drop a photo here, or choose one, or somebody enrolled. ${keptWords()}`;
  const body = h("div.stack", empty("search", "Was this person here lately?", advice));
  const input = h("input", { type: "file", hidden: true, "aria-label": "Photo" });
  let asked;

  const search = latestOnly(signal, async (running, given) => {
    const { person, file, box } = (asked = given);
    keep(given);
    fill(body, working("Searching…"));
    scrollTo(0, 0);
    try {
      const form = formOf({ file, person_id: person?.id, box: box && JSON.stringify(box) });
      fill(body, hits(await post("recognitions/search", form, { query: { limit: SHOWN }, signal: running }), given));
    } catch (error) {
      if (error.problem?.reason !== "several_faces") return showError(body, error);
      const picker = facePicker(file, (box) => search({ file, box }), running);
      fill(body, h("p", "Which of these faces?"), picker);
    }
  });

  input.addEventListener("change", () => {
    search({ file: input.files[0] });
    input.value = "";
  });
  // Each search is in the audit, so it is repeated only after the user's own dialogs.
  document.addEventListener("close", () => body.querySelector(".asked") && search(asked), { capture: true, signal });
  const before = await askedBefore(query, signal);
  if (before) await search(before);
  const byPerson = () =>
    askForPerson({
      title: "Search for whom?",
      label: "Person",
      verb: "Search",
      act: ({ person }) => void search({ person }),
    });
  const controls = [
    button("Choose a photo", () => input.click(), { kind: "primary", icon: "upload" }),
    button("Somebody enrolled", byPerson),
  ];
  const view = h("div.droppable", heading("Search", "The visits that show a face, best first", controls), input, body);
  return acceptDrops(view, ([file]) => search({ file }));
}
