// Returning strangers, each as a card with their faces.

import { bodiesOffer } from "../components/bodies-offer.js";
import { ask } from "../components/dialogs.js";
import { deepOffer } from "../components/deep-offer.js";
import { cameraFilter, filterBar, plainFilter, spanFilters } from "../components/filters.js";
import { nameVisits } from "../components/name-visits.js";
import { steadyList } from "../components/paged-list.js";
import { acting, button, check, empty, heading, select, toast, visitCrop } from "../components/widgets.js";
import { all, post, remove } from "../lib/api.js";
import { h, setText } from "../lib/dom.js";
import { count, days, moment } from "../lib/format.js";
import { isAdmin } from "../lib/session.js";
import { announceChange, cameraName, state } from "../lib/store.js";

const KINDS = { "": "Everybody", returning: "Those who came back", dismissed: "Those who were dismissed" };
const ERASED = "This cannot be undone. If they come again, they are listed as somebody new.";
const QUERIES = { returning: { min_visits: 2 }, dismissed: { dismissed: true } };

const facesOf = ({ recognition_ids }) => h("div.strip", recognition_ids.slice(0, 4).map(visitCrop));

async function restore({ id }) {
  await post(`strangers/${id}/restore`);
  toast("The stranger is back on the list.");
  announceChange();
}

function dismiss(stranger, onUndone) {
  const erasing = h("input");
  const kept = days(state.status.unknown_crop_days);
  const effect = h("p", { "aria-live": "polite" });
  const staysAway =
    `They leave this list, and stay off it if they come again within ${kept} of their last visit. ` +
    "After that their face is forgotten, and they are listed as somebody new. Alerts go on either way.";
  const explain = () => setText(effect, erasing.checked ? ERASED : staysAway);
  const also = check(erasing, `Erase their ${count(stranger.visits, "visit")} instead, with the crops.`);
  const content = [facesOf(stranger), also, effect];
  erasing.addEventListener("change", explain);
  explain();

  async function act() {
    await remove(`strangers/${stranger.id}`, { query: { erase: erasing.checked } });
    if (erasing.checked) toast("The stranger is erased.");
    else toast("The stranger is dismissed.", () => restore(stranger).then(onUndone));
  }
  ask({ title: "Dismiss this stranger?", content, verb: "Dismiss", act });
}

function erase(stranger) {
  const loss = `Their ${count(stranger.visits, "visit")} will be deleted, with the crops. ${ERASED}`;
  const content = [facesOf(stranger), h("p", loss)];
  const act = () => remove(`strangers/${stranger.id}`, { query: { erase: true } });
  ask({ title: "Erase this stranger?", content, verb: "Erase", danger: true, act });
}

function strangerCard(stranger, onUndone) {
  const { id, visits, last_seen, cameras, dismissed } = stranger;
  const naming = acting(async () => nameVisits(await all("recognitions", { query: { stranger_id: id } })));
  const restoring = acting(() => restore(stranger));
  const title = h("a.name", { href: `#/history?stranger=${id}` }, count(visits, "visit"));
  return h(
    "li.card.group",
    facesOf(stranger),
    h("div.facts", title, h("p.muted", last_seen), h("p.muted", h("bdi", cameras))),
    isAdmin() &&
      h(
        "div.actions",
        button("Name", naming, { kind: "primary" }),
        dismissed
          ? [button("Put back", restoring), button("Erase", () => erase(stranger), { kind: "risky" })]
          : button("Dismiss", () => dismiss(stranger, onUndone)),
      ),
  );
}

export async function strangersView({ signal, query }) {
  const kind = plainFilter("Who", select(KINDS), "kind", query.get("kind"));
  const filters = {
    kind: { ...kind, query: () => QUERIES[kind.value()] },
    camera: cameraFilter(query.get("camera"), signal),
    ...spanFilters(query),
  };
  const bar = filterBar(filters, () => strangers.restart());
  const strangers = await steadyList(signal, {
    path: "strangers",
    query: bar.query,
    list: h("ul.groups"),
    make: (stranger) => strangerCard(stranger, () => signal.aborted || strangers.restart()),
    dress: (each) => ({
      ...each,
      last_seen: moment(each.last_seen),
      cameras: each.camera_ids.map(cameraName).join(", "),
    }),
    nothing: () =>
      empty(
        "question",
        "No strangers here",
        "The deep front end knows a stranger again, for as long as the crops of their visits are kept.",
      ),
    every: 3000,
  });
  return [
    heading("Strangers", "Each card has the unknown visits that show one face", strangers.sorting),
    h("div.notes", deepOffer(signal), bodiesOffer(signal)),
    bar.element,
    strangers.element,
  ];
}
