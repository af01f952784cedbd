// Joins the player, the characters and the page to a Parley room.

import { cast } from "./cast.js";
import { Character } from "./character.js";
import { find } from "./figure.js";
import { Room } from "./parley.js";
import { Player } from "./player.js";

const REPORT_MS = 100;
const TRANSCRIPT_LINES = 100;

const line = /** @type {HTMLInputElement} */ (find("#line"));
const player = new Player(line);
const characters = cast.map((role) => new Character(role, { player, transcribe, observe: (...all) => room.observe(...all) }));
player.others = characters;

const port = Number(new URLSearchParams(location.search).get("port")) || 9001;
const room = new Room(`ws://127.0.0.1:${port}/mqtt`, `tavern-${crypto.randomUUID().slice(0, 8)}`, {
  describe: () => [...characters, player].flatMap((figure) => /** @type {object[]} */ (figure.describe())),
  decided: (decision) => character(decision.agent)?.obey(decision),
  judged({ text, addressee, confidence }) {
    const whom = character(addressee)?.name ?? (addressee === "group" ? "everyone" : "nobody");
    transcribe(player, text, ` to ${whom} (${Math.round(confidence * 100)}%)`);
  },
  linked(online) {
    document.body.classList.toggle("online", online);
    find("#link").textContent = online ? "Parley is listening" : "Waiting for Parley…";
    find("#say").toggleAttribute("disabled", !online);
  },
});

find("#talk").addEventListener("submit", (event) => {
  event.preventDefault();
  const text = line.value.trim();
  line.value = "";
  if (text === "") return;
  for (const each of characters) each.show("decision", "");
  room.observe(...player.news(), { words: { person: player.id, text, typed: true } });
});

setInterval(() => room.observe(...player.news()), REPORT_MS);
animate(performance.now());

/** @param {number} before */
function animate(before) {
  requestAnimationFrame(() => {
    const now = performance.now();
    player.advance(Math.min(0.1, (now - before) / 1000));
    animate(now);
  });
}

/** @param {string} id */
function character(id) {
  return characters.find((each) => each.id === id);
}

/** @param {import("./figure.js").Figure} speaker @param {string} text @param {string} [remark] */
function transcribe(speaker, text, remark = "") {
  const transcript = find("#transcript");
  const item = document.createElement("li");
  item.dataset.speaker = speaker.id;
  item.style.setProperty("--coat", speaker.coat);
  item.append(Object.assign(document.createElement("b"), { textContent: speaker.name + remark }), text);
  transcript.append(item);
  if (transcript.children.length > TRANSCRIPT_LINES) transcript.firstElementChild?.remove();
  transcript.scrollTop = transcript.scrollHeight;
}
