// The page's copy of the room, and what the user has chosen.

/** @import {Item, Label, Recording, Scene, State, Status} from "./types.js" */

export const store = {
  run: "",
  room: new URLSearchParams(location.search).get("room") ?? "",
  /** @type {string[]} */ rooms: [],
  version: 0,
  from: 0,
  now: 0,
  /** @type {Map<string, Item>} */ items: new Map(),
  /** @type {Item[]} In order of their starts. */ sorted: [],
  /** @type {Set<string>} */ agents: new Set(),
  /** @type {Scene | null} The scene at the playhead. */ scene: null,
  /** @type {Status | null} */ status: null,
  /** @type {Recording | null} */ recording: null,
  /** @type {Label[]} */ labels: [],
  playhead: 0,
  /** Live, the playhead follows the room; in a recording, it runs. */
  playing: true,
  selected: "",
};

/**
 * @param {string} path
 * @param {Record<string, string | number>} query
 * @param {object} [body] Makes it a POST.
 * @returns {Promise<any>}
 */
export async function ask(path, query, body) {
  const search = new URLSearchParams(Object.entries({ room: store.room, ...query }).map(([name, value]) => [name, String(value)]));
  const response = await fetch(`api/${path}?${search}`, {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(30000),
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** Fetches what has changed. It tells whether any item or label did. */
async function fetchChanges() {
  /** @type {State} */
  const state = await ask("state", { run: store.run, since: store.version, labels: store.recording?.labels_version ?? "" });
  const afresh = state.run !== store.run;
  if (afresh) {
    store.items.clear();
    store.agents.clear();
    Object.assign(store, { selected: "", playing: !state.recording, playhead: state.from });
  }
  const { run, room, version, from, now, status, recording } = state;
  Object.assign(store, { run, room, version, from, now, status, recording, rooms: state.rooms ?? [] });
  for (const agent of state.scene?.agents ?? []) store.agents.add(agent.id);
  if (recording?.labels) store.labels = recording.labels.sort((a, b) => a.start - b.start);
  if (store.playing && !recording) Object.assign(store, { scene: state.scene, playhead: now });
  store.playhead = Math.max(store.playhead, from);

  for (const item of state.items) store.items.set(item.id, item);
  if (afresh || state.items.length) {
    for (const item of store.items.values()) if (!recording && !item.open && item.end < from) store.items.delete(item.id);
    store.sorted = [...store.items.values()].sort((a, b) => a.start - b.start);
  }
  return afresh || state.items.length > 0 || Boolean(recording?.labels);
}

let latest = Promise.resolve(false);

/** Requests go one at a time, so that an old answer never lands on a newer one. */
export function refresh() {
  latest = latest.then(fetchChanges, fetchChanges);
  return latest;
}

export const utterances = () => store.sorted.filter((item) => item.kind === "utterance");

/** @type {(item: Item) => string} */
export function tint({ addressee, judged, sort }) {
  if (!judged || sort === "noise") return "unjudged";
  if (addressee === "group") return "group";
  return store.agents.has(addressee ?? "") ? "agent" : "other";
}

/** @type {(t: number) => string} */
export function clock(t) {
  // A live room runs on Unix time, and a recording is timed from its start.
  if (!store.recording && t > 1e9) return new Date(1000 * t).toLocaleTimeString("en-GB");
  return new Date(1000 * Math.max(0, store.recording ? t - store.from : t)).toISOString().slice(11, 19).replace(/^0(0:)?/, "");
}
