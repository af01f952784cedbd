// Joins the parts: polls the host, draws what has changed, and routes keys and clicks.

/** @import {Choice} from "./labelling.js" */
import { byId, html, percent, update } from "./dom.js";
import { drawHealth } from "./health.js";
import { drawEditor, neighbour, press } from "./labelling.js";
import { drawList } from "./list.js";
import { followPlayhead, seek, tick } from "./player.js";
import { drawRoom } from "./room.js";
import { clock, refresh, store } from "./store.js";
import { drawTimeline, listenToTimeline } from "./timeline.js";
import { drawWhy, forgetWhy } from "./why.js";

const scrub = /** @type {HTMLInputElement} */ (byId("scrub")), rooms = /** @type {HTMLSelectElement} */ (byId("rooms"));
let stale = true, offline = false, failure = "", chosen = false;

function drawNotice() {
  const recording = store.recording;
  let text = store.playing ? "Live" : "Paused";
  if (recording && !recording.read) text = "Reading…";
  else if (recording) text = recording.judged ? "Each change is saved at once" : `Guessing… ${percent(Math.max(0, recording.judged_to - store.from) / (store.now - store.from))}`;
  byId("notice").textContent = offline ? "The host is not answering. Trying again…" : failure || text;
  byId("notice").className = offline || failure ? "bad" : "";
}

function drawContent() {
  drawList();
  if (store.recording) drawEditor();
  drawWhy().catch(() => {}); // The next poll reports a host that has gone.
  stale = true;
}

function drawFrame() {
  requestAnimationFrame(drawFrame);
  tick();
  followPlayhead().then((fetched) => (stale ||= fetched), () => {});
  if (!stale && !(store.playing && store.recording)) return;
  stale = false;
  drawRoom();
  drawTimeline();
  if (store.recording) drawEditor();
  Object.assign(scrub, { min: store.from, max: store.now, value: store.playhead });
  byId("clock").textContent = clock(store.playhead);
  byId("play").textContent = store.playing ? "Pause" : store.recording ? "Play" : "Live";
}

/** @param {string} id */
function select(id) {
  const item = store.items.get(id);
  if (item?.kind !== "utterance") return;
  if (id !== store.selected) seek(item.end, false);
  store.selected = id;
  drawContent();
}

async function poll() {
  try {
    const changed = await refresh(), recording = store.recording;
    offline = false;
    byId("label-panel").hidden = !recording;
    byId("health-panel").hidden = Boolean(recording);
    byId("title").textContent = recording?.name ?? (store.rooms.length > 1 ? "" : store.room);
    rooms.hidden = store.rooms.length < 2;
    update(rooms, store.rooms.map((name) => html("option", {}, name)));
    rooms.value = store.room;
    if (recording?.judged && !chosen && !store.selected) select(neighbour(1, true));
    if (changed) drawContent();
    drawHealth();
    stale ||= !recording?.judged;
  } catch {
    offline = true;
  }
  drawNotice();
  setTimeout(poll, offline || document.hidden || store.recording?.judged ? 1000 : store.recording ? 300 : 100);
}

let pressed = Promise.resolve();

/**
 * Keys take effect in order, each once the one before is saved, so that fast typing loses none.
 * @param {string} key
 * @param {Choice} [choice]
 */
function command(key, choice) {
  chosen = true;
  pressed = pressed.then(async () => {
    const item = store.items.get(store.selected);
    if (key === " ") seek(store.playhead, !store.playing);
    else if (key === "arrowleft" || key === "arrowright") seek(store.playhead + (key === "arrowleft" ? -2 : 2), false);
    else if (key === "z" && item) seek(item.start - 1, true, item.end + 0.7);
    else if (store.recording) {
      const next = await press(key, choice), moved = next !== store.selected && store.items.get(next);
      select(next);
      await followPlayhead();
      if (moved && store.recording.audio_start !== null) seek(moved.start - 0.5, true, moved.end + 0.3);
    }
    failure = "";
  }).catch((/** @type {Error} */ error) => void (failure = error.message)).then(() => {
    drawContent();
    drawNotice();
  });
}

/** @param {number} t */
function scrubTo(t) {
  chosen = stale = true;
  seek(t, false);
}

document.onkeydown = (event) => {
  const key = event.key.toLowerCase(), onButton = event.target instanceof HTMLButtonElement && event.target.matches(":focus-visible");
  if (event.altKey || event.target === rooms || (onButton && (key === "enter" || key === " "))) return;
  const undo = (event.ctrlKey || event.metaKey) && key === "z";
  const ours = /^( |arrowleft|arrowright)$/.test(key) || (store.recording && /^(\w|enter|arrowup|arrowdown)$/.test(key));
  if (!ours || ((event.ctrlKey || event.metaKey) && !undo)) return;
  event.preventDefault();
  // A held key must not confirm a run of guesses that nobody has seen.
  if (!event.repeat || key.startsWith("arrow")) command(undo ? "u" : key);
};
document.onclick = ({ target, detail }) => {
  const button = target instanceof Element ? target.closest("button") : null, { utterance, key, field, name } = button?.dataset ?? {};
  if (detail) button?.blur();
  if (utterance) select(utterance);
  if (key !== undefined) command(key, field && name ? /** @type {Choice} */ ({ key, field, name }) : undefined);
};
byId("play").onclick = () => command(" ");
scrub.oninput = () => scrubTo(scrub.valueAsNumber);
rooms.onchange = () => (store.room = rooms.value);
window.onresize = matchMedia("(prefers-color-scheme: dark)").onchange = () => {
  forgetWhy();
  drawContent();
};
listenToTimeline(select, scrubTo);
poll();
drawFrame();
