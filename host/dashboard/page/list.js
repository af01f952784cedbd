// The utterances: live, the latest first; in a recording, in the order of labelling.

/** @import {Item} from "./types.js" */
import { byId, html, percent, update } from "./dom.js";
import { isDone, queue, relabelled } from "./labelling.js";
import { clock, store, tint, utterances } from "./store.js";

const mostRows = 60;

/** @param {Item} item */
function outcome(item) {
  if (store.recording) return isDone(item) ? "✓" : item.judged ? percent(item.certainty ?? 0) : "";
  return store.sorted.findLast((other) => other.utterance === item.id)?.action ?? "";
}

/** @param {Item} item */
function row(item) {
  const labelled = relabelled(item), { who: speaker, addressee, sort: kind } = labelled;
  const button = html("button", { type: "button", class: tint(labelled), "data-utterance": item.id },
    html("span", { class: "time quiet" }, clock(item.start)),
    html("span", { class: "pair" }, kind === "noise" ? "noise" : `${speaker || "?"} → ${addressee || "?"}`),
    html("span", { class: item.text ? "" : "quiet" }, item.text || "…"),
    html("span", { class: "outcome quiet" }, outcome(item)));
  if (item.id === store.selected) button.setAttribute("aria-current", "true");
  return html("li", {}, button);
}

export function drawList() {
  const all = store.recording ? queue() : utterances().reverse();
  const first = store.recording ? Math.max(0, all.findIndex((item) => item.id === store.selected) - 3) : 0;
  if (store.recording) byId("list-title").textContent = `Least certain first · ${all.filter(isDone).length} of ${all.length} labelled`;
  update(byId("list"), all.slice(first, first + mostRows).map(row));
}
