// Why an utterance was judged, and answered, as it was.

/** @import {Item, Why} from "./types.js" */
import { byId, colour, html, percent, table } from "./dom.js";
import { ask, store } from "./store.js";

/** @type {Record<string, string>} */
const questions = { target: "to whom", voices: "voices", speaker: "their voice", ending: "ending" };

/** @type {{destroy(): void}[]} */
let plots = [];
/** @type {Item | undefined} */
let explained;
let decisionsSeen = 0, context = false;

/** @type {(text: string, share: number, kind?: string) => HTMLElement} */
function bar(text, share, kind = "") {
  const cell = html("td", { class: `bar ${kind}` }, text);
  cell.style.setProperty("--share", percent(Math.min(1, share)));
  return cell;
}

/** @param {Why} why */
function verdicts(why) {
  return (why.tasks ?? []).map(({ task, classes, answers, fusion }) => {
    /** @type {(name: string, p: number[]) => HTMLElement} */
    const row = (name, p) => html("tr", { class: name === "fusion" ? "fusion" : "" }, html("td", {}, name), ...p.map((share) => bar(percent(share), share)));
    const rows = Object.entries(answers).map(([name, p]) => row(name, p));
    return table([questions[task], ...classes], fusion ? [...rows, row("fusion", fusion)] : rows, "verdicts");
  });
}

/** @param {Why} why */
function effects({ effects: all, class: judged }) {
  if (!all) return html("p", { class: "quiet" }, "No one kind of feature made the difference.");
  const most = Math.max(...all.map(({ change }) => Math.abs(change)));
  return table(["knowing", `moved “${judged}” by`], all.map(({ name, change }) =>
    html("tr", {}, html("td", {}, name), bar(`${change > 0 ? "+" : "−"}${(100 * Math.abs(change)).toFixed(1)} points`, Math.abs(change) / most, change > 0 ? "group" : "other"))));
}

/** @type {(why: Why, item: Item) => HTMLElement} */
function decisions({ decisions: all }, item) {
  if (!all) return html("p", { class: "quiet" }, "No decision followed.");
  return table(["at", "decision", "expected costs"], all.map(({ start, who, action, reason, costs }) => html("tr", {},
    html("td", {}, `${start < item.end ? "−" : "+"}${Math.abs(start - item.end).toFixed(2)}\u00a0s`),
    html("td", {}, `${store.agents.size > 1 ? `${who}: ` : ""}${action} (${reason?.replaceAll("_", "\u00a0")})`),
    html("td", {}, Object.entries(costs ?? {}).map(([choice, cost]) => `${choice}\u00a0${cost.toFixed(2)}`).join(", ")))));
}

/** @type {(why: Why, grid: HTMLElement) => void} */
function plotStreams(why, grid) {
  plots.forEach((plot) => plot.destroy());
  const streams = (why.streams ?? []).filter(({ name }) => name.endsWith("@2") === context);
  const figures = streams.map(({ name }) => html("figure", {}, html("figcaption", { title: name }, name.replace("@2", ""))));
  grid.replaceChildren(...figures);
  plots = streams.map(({ name, rate, values }, i) => {
    const known = values.filter((value) => value !== null);
    const low = Math.min(0, ...known), high = Math.max(1, ...known);
    /** @type {(plot: {cursor: {idx?: number | null}}) => void} */
    const readOut = ({ cursor: { idx } }) => {
      const value = idx == null ? null : values[idx];
      figures[i].children[0].textContent = value === null || idx == null ? name.replace("@2", "") : `${((idx + 1 - values.length) / rate).toFixed(1)} s: ${value.toFixed(2)}`;
    };
    const { uPlot } = /** @type {any} */ (window);
    return new uPlot({
      width: figures[i].clientWidth, height: 34, padding: [2, 0, 1, 0], legend: { show: false }, axes: [{ show: false }, { show: false }],
      cursor: { y: false, drag: { x: false } }, scales: { x: { time: false }, y: { range: [low, high] } }, hooks: { setCursor: [readOut] },
      series: [{}, { stroke: colour("agent"), fill: `${colour("agent")}30`, width: 1.5, points: { show: false } }],
    }, [values.map((_, frame) => frame), values], figures[i]);
  });
}

/** @type {(why: Why, item: Item) => void} */
function render(why, item) {
  const shares = (/** @type {Record<string, number>} */ p) =>
    Object.entries(p).sort((a, b) => b[1] - a[1]).filter(([, share]) => share >= 0.01).map(([name, share]) => `${name} ${percent(share)}`).join(", ");
  const grid = html("div", { class: "streams" }), toggle = html("button", { type: "button" }, context ? "show 4 s" : "show 30 s");
  toggle.onclick = () => {
    context = !context;
    render(why, item);
  };
  const [target, ...others] = verdicts(why);
  byId("why").replaceChildren(
    html("p", {}, item.text && `“${item.text}” `, html("span", { class: "quiet" },
      why.judgement ? `From ${shares(why.judgement.p_speaker)}. To ${shares(why.judgement.p_addressee)}.` : "Not judged yet.")),
    html("div", { class: "columns" },
      html("div", {}, html("h3", {}, "Verdicts"), target ?? html("p", { class: "quiet" }, "No classifier answered.")),
      html("div", {}, html("h3", {}, "What mattered"), effects(why)),
      html("div", {}, html("h3", {}, "Decisions, timed from its end"), decisions(why, item))),
    html("div", { class: "columns" }, ...others),
    html("h3", {}, `Streams in the last ${context ? 30 : 4} s of its window `, toggle), grid);
  plotStreams(why, grid);
}

/** Plots are drawn for one width and colour scheme. */
export const forgetWhy = () => (explained = undefined);

/** Explains the selected utterance, if it or its decisions have changed. */
export async function drawWhy() {
  const item = store.items.get(store.selected), count = store.sorted.filter((other) => other.utterance === store.selected).length;
  if (!item || (item === explained && count === decisionsSeen)) return;
  [explained, decisionsSeen] = [item, count];
  /** @type {Why} */
  const why = await ask("why", { utterance: item.id });
  if (explained === item) render(why, item);
}
