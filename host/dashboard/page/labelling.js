// Confirms and corrects labels. Only what a key or a click names is sent, never a guess beside it.

/** @import {Item, Label} from "./types.js" */
import { byId, html, update } from "./dom.js";
import { ask, refresh, store, utterances } from "./store.js";

const speakerKeys = "123456789", addresseeKeys = "qwertyiop";
/** A row that starts this many seconds before an utterance is not looked at. */
const longestRow = 600;

/**
 * The row that shares most of the shorter one's time with an utterance and ends last, as training finds it.
 * @param {Item} item
 */
function rowOf(item) {
  const rows = store.labels;
  let low = 0;
  for (let high = rows.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (rows[middle].start <= item.end) low = middle + 1;
    else high = middle;
  }
  /** @type {Label | undefined} */
  let found;
  for (let i = low - 1; i >= 0 && rows[i].start > item.start - longestRow; i--) {
    const row = rows[i], shared = Math.min(row.end, item.end) - Math.max(row.start, item.start);
    const theirs = !item.attributed || !row.speaker || row.speaker === item.who;
    if (theirs && shared >= Math.min(row.end - row.start, item.end - item.start) / 2 && (!found || row.end > found.end)) found = row;
  }
  return found;
}

/** What the file says. Unattributed speech with no row, in a file that has rows, is noise. */
function saved(/** @type {Item} */ item) {
  const noise = !item.attributed && store.labels.length > 0;
  return rowOf(item) ?? { speaker: "", addressee: "", kind: noise ? "noise" : "" };
}

/** What the file says, with guesses where it is silent. */
function shown(/** @type {Item} */ item) {
  const label = saved(item), kind = label.kind || (label.speaker || label.addressee ? "" : item.sort) || (item.judged ? "turn" : "");
  return { speaker: label.speaker || item.who, addressee: label.addressee || (label.kind === "backchannel" ? "" : item.addressee) || "", kind };
}

/** @type {(item: Item) => Item} An utterance as it is labelled, where it is. */
export function relabelled(item) {
  if (item.kind !== "utterance" || !store.labels.length) return item;
  const { speaker, addressee, kind } = shown(item);
  return { ...item, who: speaker, addressee, sort: kind };
}

/** @param {Item} item */
export function isDone(item) {
  const { speaker, addressee, kind } = saved(item);
  return kind === "noise" || Boolean((speaker || item.attributed) && (addressee || kind === "backchannel"));
}

/** The order does not depend on the labels, so the list stays still while they are made. */
export const queue = () => utterances().sort((a, b) => (a.judged ? a.certainty ?? 0 : 2) - (b.judged ? b.certainty ?? 0 : 2));

/**
 * @param {number} step 1 or -1.
 * @param {boolean} skipDone
 */
export function neighbour(step, skipDone) {
  const all = queue(), at = all.findIndex((item) => item.id === store.selected);
  const ahead = step > 0 ? [...all.slice(at + 1), ...all.slice(0, at + 1)] : all.slice(0, Math.max(0, at)).reverse();
  return ahead.find((item) => !skipDone || !isDone(item))?.id ?? store.selected;
}

/** @typedef {{key: string, name: string, field: "speaker" | "addressee" | "kind"}} Choice */

/**
 * A person keeps their keys from one utterance to the next, and has the same column in both rows.
 * @param {Item} item
 * @returns {Choice[]}
 */
function choices(item) {
  const scene = store.scene, { speaker, addressee } = shown(item);
  const agents = scene?.agents.map(({ id }) => id) ?? [];
  const named = [...(scene?.people.map(({ id }) => id) ?? []), speaker, addressee];
  const people = [...new Set(named)].filter((id) => id && id !== "group" && id !== "other" && !agents.includes(id)).sort();
  /** @type {(field: Choice["field"], keys: string, names: string[]) => Choice[]} */
  const keyed = (field, keys, names) => names.map((name, i) => ({ key: keys[i] ?? "", name, field }));
  return [
    ...keyed("speaker", speakerKeys, people).filter(({ name }) => !item.attributed || name === item.who),
    ...keyed("addressee", "asdf", agents), ...keyed("addressee", "g", ["group"]),
    ...keyed("addressee", addresseeKeys, people).filter(({ name }) => name !== speaker), ...keyed("addressee", "x", ["other"]),
    ...keyed("kind", "vbn", item.attributed ? ["turn", "backchannel"] : ["turn", "backchannel", "noise"]),
  ];
}

/**
 * @param {Item} item
 * @param {Partial<Record<Choice["field"], string>>} fields
 */
async function save(item, fields) {
  const row = rowOf(item);
  await ask("label", {}, { utterance: item.id, row: row && [row.start, row.end], ...(fields.kind === "noise" ? { noise: true } : fields) });
  await refresh();
}

/**
 * Does what a key says, and gives the utterance to select then.
 * @param {string} key
 * @param {Choice} [clicked]
 */
export async function press(key, clicked) {
  const item = store.items.get(store.selected);
  if (key === "u") {
    const { utterance } = await ask("undo", {}, {});
    await refresh();
    return /** @type {string} */ (utterance);
  }
  if (key === "arrowdown" || key === "arrowup") return neighbour(key === "arrowdown" ? 1 : -1, false);
  if (item && key === "enter") {
    const label = shown(item);
    if (label.kind || label.addressee) await save(item, label.kind === "backchannel" ? { ...label, addressee: saved(item).addressee } : label);
    return neighbour(1, true);
  }
  const choice = clicked ?? (item && choices(item).find((one) => one.key === key));
  if (item && choice) await save(item, { [choice.field]: choice.name });
  return store.selected;
}

export function drawEditor() {
  const item = store.items.get(store.selected);
  if (!item) return update(byId("editor"), [html("p", { class: "quiet" }, "Select an utterance.")]);
  const label = saved(item), guess = shown(item);
  /** @type {(key: string, name: string, attributes?: Record<string, string>) => HTMLElement} */
  const button = (key, name, attributes = {}) =>
    html("button", { type: "button", "data-key": key.toLowerCase(), ...attributes }, html("kbd", {}, key.replace("ArrowDown", "↓").replace("ArrowUp", "↑")), name);
  const rows = /** @type {const} */ (["speaker", "addressee", "kind"]).map((field) =>
    html("div", { class: "choices" }, html("span", {}, field), ...choices(item).filter((one) => one.field === field).map(({ key, name }) => {
      const known = label[field] === name || (field === "speaker" && item.attributed);
      return button(key, name, { class: known ? "saved" : guess[field] === name ? "guess" : "", "data-field": field, "data-name": name });
    })));
  update(byId("editor"), [
    html("p", {}, item.text ? `“${item.text}”` : "No words."), ...rows,
    html("div", { class: "choices" }, html("span"), button("Enter", "confirm the dashed guesses, and go on"),
      button("ArrowDown", "next"), button("ArrowUp", "previous"), button("z", "play it"), button("u", "undo")),
  ]);
}
