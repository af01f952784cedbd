// Somebody on the stage. Places are in Parley's frame: metres, x to the right, y up the screen, yaw counter-clockwise.

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {Point & {id: string, name: string, yaw: number, coat: string, hair: string}} Looks
 */

/** @param {string} selector @param {ParentNode} within */
export function find(selector, within = document) {
  return /** @type {HTMLElement} */ (within.querySelector(selector));
}

export class Figure {
  /** @param {Looks} looks */
  constructor({ id, name, x, y, yaw, coat, hair }) {
    this.id = id;
    this.name = name;
    this.coat = coat;
    this.x = x;
    this.y = y;
    this.yaw = yaw;
    const template = /** @type {HTMLTemplateElement} */ (find("#figure"));
    this.element = find(".figure", document.importNode(template.content, true));
    this.element.id = id;
    this.element.style.setProperty("--coat", coat);
    this.element.style.setProperty("--hair", hair);
    this.show("name", name);
    this.draw();
    find("#stage").append(this.element);
  }

  /** The degrees to turn, by the shorter way, to face a point. @param {Point} point */
  turnTo(point) {
    const turn = (Math.atan2(point.y - this.y, point.x - this.x) * 180) / Math.PI - this.yaw;
    return turn - 360 * Math.round(turn / 360);
  }

  /** @param {Point} point */
  distanceTo(point) {
    return Math.hypot(point.x - this.x, point.y - this.y);
  }

  /** @param {Point} point */
  face(point) {
    this.yaw += this.turnTo(point);
    this.draw();
  }

  draw() {
    for (const key of /** @type {const} */ (["x", "y", "yaw"])) this.element.style.setProperty(`--${key}`, String(this[key]));
  }

  /** @param {"name" | "bubble" | "decision"} part @param {string} text */
  show(part, text) {
    find(`.${part}`, this.element).textContent = text;
  }

  pose() {
    return { pose: { of: this.id, x: this.x, y: this.y, yaw: this.yaw % 360 } };
  }
}
