// The game's one connection to Parley. docs/asyncapi.yaml describes every message.

/**
 * @typedef {{agent: string, action: string, to: string, text: string, reason: string}} Decision
 * @typedef {{final: boolean, text: string, addressee: string, confidence: number}} Judgement
 * @typedef {object} Game
 * @property {() => object[]} describe The observations that tell a new room all that is there.
 * @property {(online: boolean) => void} linked
 * @property {(decision: Decision) => void} decided
 * @property {(judgement: Judgement) => void} judged
 */

/**
 * @typedef {object} Client The part of Paho's client that is used.
 * @property {(options: object) => void} connect
 * @property {() => boolean} isConnected
 * @property {(filter: string) => void} subscribe
 * @property {(topic: string, payload: string) => void} send
 * @property {() => void} onConnectionLost
 * @property {(message: {destinationName: string, payloadString: string}) => void} onMessageArrived
 */

/** @type {{Client: new (url: string, id: string) => Client}} */
const Paho = Reflect.get(window, "Paho");

const RETRY_MS = 1000;

export class Room {
  #client;
  #topics;
  #game;
  #online = false;

  /** @param {string} url @param {string} name @param {Game} game */
  constructor(url, name, game) {
    this.#game = game;
    this.#topics = `parley/${name}/`;
    this.#client = new Paho.Client(url, name);
    this.#client.onConnectionLost = () => this.#retry();
    this.#client.onMessageArrived = (message) => this.#receive(message.destinationName, message.payloadString);
    this.#connect();
    // The broker may be up before the host is, and a host that restarts has forgotten everyone.
    setInterval(() => this.#online || this.observe(...game.describe()), RETRY_MS);
  }

  /** @param {object[]} observations */
  observe(...observations) {
    if (this.#client.isConnected() && observations.length > 0) {
      this.#client.send(this.#topics + "observe", observations.map((o) => JSON.stringify(o)).join("\n"));
    }
  }

  #connect() {
    this.#client.connect({
      mqttVersion: 4, // 3.1.1
      onFailure: () => this.#retry(),
      onSuccess: () => {
        for (const topic of ["agents/+/decision", "utterance", "status"]) this.#client.subscribe(this.#topics + topic);
        this.observe(...this.#game.describe());
      },
    });
  }

  #retry() {
    this.#setOnline(false);
    setTimeout(() => this.#connect(), RETRY_MS);
  }

  /** @param {string} topic @param {string} payload Empty when a retained topic is erased. */
  #receive(topic, payload) {
    /** @type {{online?: boolean, decision?: Decision, utterance?: Judgement}} */
    const message = JSON.parse(payload || "{}");
    if (topic === this.#topics + "status") this.#setOnline(message.online === true);
    else if (message.decision) this.#game.decided(message.decision);
    else if (message.utterance?.final) this.#game.judged(message.utterance);
  }

  /** @param {boolean} online */
  #setOnline(online) {
    if (online && !this.#online) this.observe(...this.#game.describe());
    this.#online = online;
    this.#game.linked(online);
  }
}
