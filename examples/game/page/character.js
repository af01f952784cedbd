// A character does what Parley decides, and reports what it does. It never works out for itself who was meant.

import { Figure } from "./figure.js";

/**
 * @typedef {object} Stage
 * @property {Figure} player
 * @property {(...observations: object[]) => void} observe
 * @property {(speaker: Figure, text: string) => void} transcribe
 */

const HEARING_METRES = 6;
const WORD_MS = 130;
const LINGER_MS = 5000;

export class Character extends Figure {
  #role;
  #stage;
  #timer = 0;
  /** @type {string[]} */
  #words = [];
  #spoken = 0;

  /** @param {import("./cast.js").Role} role @param {Stage} stage */
  constructor(role, stage) {
    super(role);
    this.#role = role;
    this.#stage = stage;
    this.face(role.minds);
  }

  describe() {
    return [{ agent: { id: this.id, present: true, names: [this.name, this.id], range: HEARING_METRES } }, this.pose()];
  }

  /** @param {import("./parley.js").Decision} decision */
  obey({ action, reason, text }) {
    this.show("decision", `${action} · ${reason.replaceAll("_", " ")}`);
    switch (action) {
      case "prepare":
        this.#turn(this.#stage.player);
        break;
      case "take":
        this.#answer(text);
        break;
      case "resume":
        this.#speak();
        break;
      case "yield":
      case "cancel":
        this.#stop();
        break;
      case "wait":
        this.show("bubble", "");
        this.#turn(this.#role.minds);
    }
  }

  /** @param {import("./figure.js").Point} point */
  #turn(point) {
    this.face(point);
    this.#stage.observe(this.pose());
  }

  /** @param {string} heard */
  #answer(heard) {
    const reply = this.#role.replies.find(([topic]) => topic.test(heard))?.[1] ?? this.#role.otherwise;
    this.#words = reply.split(" ");
    this.#spoken = 0;
    this.#stage.transcribe(this, reply);
    this.#speak();
  }

  #speak() {
    const text = this.#words.slice(this.#spoken).join(" ");
    if (text === "") return;
    this.#turn(this.#stage.player);
    this.#stage.observe({ agent: { id: this.id, speaking: true, text, to: [this.#stage.player.id], prompt: text.endsWith("?") } });
    this.element.classList.add("speaking");
    this.#sayWord();
  }

  #sayWord() {
    if (this.#spoken === this.#words.length) return this.#stop();
    this.show("bubble", this.#words.slice(0, ++this.#spoken).join(" "));
    this.#after(WORD_MS, () => this.#sayWord());
  }

  #stop() {
    this.#stage.observe({ agent: { id: this.id, speaking: false } });
    this.element.classList.remove("speaking");
    this.#after(LINGER_MS, () => this.show("bubble", ""));
  }

  /** @param {number} milliseconds @param {() => void} next */
  #after(milliseconds, next) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(next, milliseconds);
  }
}
