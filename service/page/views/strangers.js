// Returning strangers, each as a card with their faces.

import { bodiesOffer } from "../components/bodies-offer.js";
import { ask } from "../components/dialogs.js";
import { deepOffer } from "../components/deep-offer.js";
import { cameraFilter, filterBar, plainFilter, spanFilters } from "../components/filters.js";
import { nameVisits } from "../components/name-visits.js";
import { pagedList } from "../components/paged-list.js";
import { acting, button, check, empty, heading, select, visitCrop } from "../components/widgets.js";
import { all, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, moment } from "../lib/format.js";
import { isAdmin } from "../lib/session.js";
import { cameraName } from "../lib/store.js";

const KINDS = { "": "Everybody", returning: "Those who came back", dismissed: "Those who were dismissed" };
const QUERIES = { returning: { min_visits: 2 }, dismissed: { dismissed: true } };

function dismiss({ id, visits }) {
  const erase = h("input");
  const content = [
    h("p", "They leave this list, and stay off it when they come again."),
    check(erase, `Also erase their ${count(visits, "visit")}, with the crops. They are then new if they return.`),
  ];
  ask({
    title: "Dismiss this stranger?",
    content,
    verb: "Dismiss",
    act: () => remove(`strangers/${id}`, { query: { erase: erase.checked } }),
  });
}

function strangerCard(stranger) {
  const { id, visits, last_seen, cameras, recognition_ids } = stranger;
  const naming = acting(async () => nameVisits(await all("recognitions", { query: { stranger_id: id } })));
  const title = h("a.name", { href: `#/history?stranger=${id}` }, count(visits, "visit"));
  return h(
    "li.card.group",
    h("div.strip", recognition_ids.slice(0, 4).map(visitCrop)),
    h("div.facts", title, h("p.muted", last_seen), h("p.muted", h("bdi", cameras))),
    isAdmin() &&
      h(
        "div.actions",
        button("Name", naming, { kind: "primary" }),
        button("Dismiss", () => dismiss(stranger)),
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
  const bar = filterBar(filters, () => groups.restart());
  const groups = await pagedList(signal, {
    path: "strangers",
    query: bar.query,
    list: h("ul.groups"),
    make: strangerCard,
    dress: (each) => ({
      ...each,
      last_seen: moment(each.last_seen),
      cameras: each.camera_ids.map(cameraName).join(", "),
    }),
    nothing: () =>
      empty(
        "question",
        "No strangers here",
        "The deep front end groups unknown visits by face, for as long as their crops are kept.",
      ),
    every: 3000,
  });
  return [
    heading("Strangers", "Unknown visits, grouped by face"),
    h("div.notes", deepOffer(signal), bodiesOffer(signal)),
    bar.element,
    groups.element,
  ];
}
