// A list that the service gives a page at a time, and that stays true. It never shows one filter's items under another.

import { get } from "../lib/api.js";
import { fill, h, setText, syncList } from "../lib/dom.js";
import { place, remember } from "../lib/place.js";
import { follow } from "../lib/store.js";
import { button, showError, working } from "./widgets.js";

/** Orders items as their ids stand in `places`. A new item takes a place that has come free, or else the last. */
function inPlaces(items, places) {
  const newcomers = items.filter(({ id }) => !places.includes(id));
  const placed = places.map((place) => items.find(({ id }) => id === place) ?? newcomers.shift());
  return [...placed.filter(Boolean), ...newcomers];
}

/** A paged list whose items keep their places. It also gives `sorting`, a button that puts them in order again. */
export async function steadyList(signal, options) {
  const sorting = button("Newest first", () => list.restart(), { icon: "clock" });
  const onDisorder = (isDisordered) => (sorting.disabled = !isDisordered);
  const list = await pagedList(signal, { ...options, onDisorder });
  return { ...list, sorting };
}

/** Resolves to `{element, restart}` once the first page shows. Call `restart` when `query()` has changed.
 *
 * `nothing()` makes what stands for an empty list, and `dress` adds to an item whatever else its look depends on.
 * `size` is null for a list that the service gives all at once. With `onDisorder`, the items that show keep their
 * places until `restart`, so that none moves away under a finger; it is told whether they are out of order.
 */
export async function pagedList(
  signal,
  { path, query = () => ({}), list, make, nothing, dress = (item) => item, ...rest },
) {
  const { size = 24, words = ["Newer", "Older"], frame = list, every, onDisorder } = rest;
  const [outlet, position] = [h("div.outlet"), h("span.muted", { "aria-live": "polite" })];
  const back = button(words[0], () => turnTo(cursors.slice(0, -1), true));
  const on = button(words[1], () => turnTo([...cursors, next], true));
  const pager = h("nav.pager", { "aria-label": "Pages" }, back, position, on);
  let [cursors, next, isEmpty] = [place().cursors ?? [null], null, false];
  let places = [];

  function arranged(items) {
    if (!onDisorder) return items;
    const steady = inPlaces(items, places);
    places = steady.map(({ id }) => id);
    onDisorder(steady.some((item, index) => item !== items[index]));
    return steady;
  }

  async function load(signal) {
    const page = await get(path, { query: { ...query(), limit: size, cursor: cursors.at(-1) }, signal });
    syncList(list, arranged(page.items).map(dress), make);
    if (page.items.length || !isEmpty) fill(outlet, !page.items.length && cursors.length === 1 && nothing());
    [next, isEmpty] = [page.next_cursor, !page.items.length];
    frame.hidden = isEmpty;
    setText(position, `Page ${cursors.length}`);
    [back.disabled, on.disabled] = [cursors.length === 1, !next];
    pager.hidden = back.disabled && on.disabled;
  }

  async function turnTo(trail, isTurned) {
    [cursors, isEmpty, pager.hidden] = [trail, false, true];
    places = [];
    remember({ cursors, scroll: 0 });
    syncList(list, [], make);
    fill(outlet, working("Loading…"));
    await reload().catch((error) => showError(outlet, error));
    if (isTurned) list.focus({ preventScroll: true });
  }

  const reload = follow(signal, load, { every });
  list.tabIndex = -1;
  await reload();
  return { element: [outlet, frame, pager], restart: () => turnTo([null], false) };
}
