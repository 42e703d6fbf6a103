// The model: the ensemble, the archive it was chosen from, and the course of its error.

import { get } from "../lib/api.js";
import { bodiesOffer } from "../components/bodies-offer.js";
import { errorChart } from "../components/charts.js";
import { deepOffer } from "../components/deep-offer.js";
import { fill, h } from "../lib/dom.js";
import { count, moment, percent } from "../lib/format.js";
import { follow } from "../lib/store.js";
import { table } from "../components/records.js";
import { empty, heading, note } from "../components/widgets.js";

const PARTS = { isvm: "Incremental SVM", learnpp: "Learn++" };

const yesOrNo = (truth) => (truth ? "Yes" : "No");
const short = (value) => (typeof value === "number" ? Number(value.toPrecision(3)) : value);
const panel = (title, text, ...content) => h("section.card.panel", h("h2", title), h("p.muted", text), content);
const figuresOf = (...given) => h("details", h("summary", "As a table"), table(...given));

function overview({ front_end, learner, members, nodes, strictness }) {
  const facts = {
    "Front end": front_end,
    Learner: learner,
    Members: members.length,
    Nodes: nodes,
    Strictness: strictness,
  };
  return h(
    "dl.overview",
    Object.entries(facts).map(([term, value]) => h("div.card", h("dt", term), h("dd", value.toLocaleString()))),
  );
}

function archivePanel({ archive }, signal) {
  const chosen = archive.filter((network) => network.chosen).length;
  const summary = `The latest update chose ${chosen} of ${count(archive.length, "network")}. Lower left is smaller and more accurate.`;
  const points = archive.map(({ nodes, error, chosen }) => {
    return { x: nodes, y: error, marked: chosen, label: `${count(nodes, "node")}, ${percent(error)} error` };
  });
  const rows = archive.map(({ nodes, error, chosen }) => [nodes, percent(error), yesOrNo(chosen)]);
  return panel(
    "Archive",
    summary,
    errorChart(
      { points, summary: `Error against size. ${summary}`, xTitle: "Size in nodes", legend: ["Chosen", "Not chosen"] },
      signal,
    ),
    figuresOf("Archive", ["Nodes", "Error", "Chosen"], rows),
  );
}

function updatesPanel({ updates }, signal) {
  const [first, last] = [percent(updates[0].error), percent(updates.at(-1).error)];
  const course =
    updates.length > 1 ? `From ${first} to ${last} in ${updates.length} updates.` : `${last} after one update.`;
  const points = updates.map(({ error, took_over, people, created_at }, index) => {
    const label = `${moment(created_at)}: ${percent(error)} error with ${count(people, "person", "people")}`;
    return { x: index + 1, y: error, marked: took_over, label };
  });
  const rows = updates.map((update) => {
    return [
      moment(update.created_at),
      update.people,
      update.samples,
      update.nodes,
      percent(update.error),
      yesOrNo(update.took_over),
    ];
  });
  const legend = ["Took over", "Did not take over"];
  return panel(
    "Error by update",
    `${course} It is measured on the fitness set, which grows harder with more people.`,
    errorChart({ points, summary: `Error by update. ${course}`, xTitle: "Update", joined: true, legend }, signal),
    figuresOf("Updates", ["Time", "People", "Samples", "Nodes", "Error", "Took over"], rows),
  );
}

function membersPanel({ members }) {
  const rows = members.map(({ nodes, error, alpha, beta, epsilon, rho }, index) => {
    return [index + 1, nodes, percent(error), ...[alpha, beta, epsilon, rho].map(short)];
  });
  const columns = ["Member", "Nodes", "Error", "Choice α", "Learning rate β", "Match tracking ε", "Vigilance ρ"];
  return panel(
    "Members",
    "The fuzzy ARTMAP networks that vote when a face comes close to several people.",
    table("Members", columns, rows),
  );
}

function partsPanel({ members }) {
  const rows = members.map(({ kind, nodes, error, ...settings }) => {
    const described = Object.entries(settings).map(([name, value]) => `${name} ${short(value)}`);
    return [PARTS[kind] ?? kind, nodes, percent(error), described.join(", ")];
  });
  const text =
    "This learner has no swarm, so there is no archive to chart. Error is on held-out samples, once there are any.";
  return panel("Members", text, table("Members", ["Part", "Nodes", "Error", "Settings"], rows));
}

function details(model, signal) {
  if (!model.members.length) {
    const onward = h("a.button", { href: "#/people" }, "Go to People");
    return empty("chart", "Nothing has been learned yet", "The model grows with the first enrollment.", onward);
  }
  if (model.learner !== "amcs") return partsPanel(model);
  const charts = model.updates.length
    ? h("div.charts", model.archive.length > 0 && archivePanel(model, signal), updatesPanel(model, signal))
    : empty("chart", "No update yet", "The charts appear once the swarm has optimized an enrollment.");
  return [charts, membersPanel(model)];
}

function unusableNote({ unusable_samples }) {
  const text = `This front end cannot use ${count(unusable_samples, "sample")} that another stored. People shows whose.`;
  return unusable_samples > 0 && note("warning", text);
}

export async function modelView({ signal }) {
  const body = h("div.stack");
  let shown, drawing;

  async function load(signal) {
    const model = await get("model", { signal });
    if (JSON.stringify(model) === shown) return;
    shown = JSON.stringify(model);
    drawing?.abort();
    drawing = new AbortController();
    fill(body, overview(model), unusableNote(model), details(model, drawing.signal));
  }

  signal.addEventListener("abort", () => drawing?.abort());
  await follow(signal, load, { every: 3000 })();
  const offers = [deepOffer(signal), bodiesOffer(signal)];
  return [heading("Model", "The front end and the ensemble"), h("div.stack", offers, body)];
}
