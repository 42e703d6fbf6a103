// A table of records. On a narrow screen each row becomes a block, in which every cell carries its column's title.

import { h } from "../lib/dom.js";

/** The title of a column of buttons, which only a screen reader needs. */
export const ACTIONS = "Actions";

const header = (title) => h("th", { scope: "col" }, title === ACTIONS ? h("span.unseen", title) : title);

/** The `list`, the `frame` and the `make` for a list that is a table. `cellsOf` gives an item's cells. */
export function tableOf(caption, columns, cellsOf) {
  const cell = (content, index) => h("td", { "data-title": columns[index] !== ACTIONS && columns[index] }, content);
  const list = h("tbody");
  const table = h("table", h("thead", h("tr", columns.map(header))), list);
  return {
    list,
    frame: h("div.card.records", { tabindex: 0, role: "group", "aria-label": caption }, table),
    make: (item) => h("tr", cellsOf(item).map(cell)),
  };
}

/** A table of figures within a card. `rows` are lists of cells. */
export function table(caption, columns, rows) {
  const { list, frame, make } = tableOf(caption, columns, (cells) => cells.map(String));
  list.append(...rows.map(make));
  frame.classList.replace("card", "scroller");
  return frame;
}
