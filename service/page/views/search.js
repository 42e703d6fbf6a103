// Searching the history by a photo, or by somebody who is enrolled.

import { acceptDrops } from "../components/enroll-files.js";
import { facePicker } from "../components/face-picker.js";
import { hits, keptWords } from "../components/hits.js";
import { askForPerson } from "../components/person-picker.js";
import { button, empty, heading, note, showError, working } from "../components/widgets.js";
import { formOf, get, post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { place, remember, showInAddress } from "../lib/place.js";
import { session } from "../lib/session.js";
import { latestOnly } from "../lib/timing.js";

const SHOWN = 200;

/** For Back, the photos of this sign-in's searches. They stay in memory, since the tab's history goes to disk. */
const photos = new WeakMap();
const PHOTOS_KEPT = 20;

function keep({ person, file, box }) {
  const searched = file && (place().searched ?? Date.now());
  const others = (photos.get(session()) ?? []).filter((each) => each.searched !== searched);
  if (file) photos.set(session(), [{ file, box, searched }, ...others].slice(0, PHOTOS_KEPT));
  remember({ searched });
  showInAddress({ who: person?.id });
}

/** What was searched for at this place in the tab's history. It is searched again, so that nothing erased shows. */
async function askedBefore(id, signal) {
  if (!id) return photos.get(session())?.find(({ searched }) => searched === place().searched);
  const { items } = await get("people", { query: { q: id }, signal });
  const person = items.find((each) => each.id === id);
  return person && { person };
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
  const before = await askedBefore(query.get("who"), signal);
  if (before) await search(before);
  else if (query.has("who")) body.prepend(note("info", "The person who was searched for has been merged or deleted."));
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
