// Elements are only ever built here, from strings that become text, so nothing that a user says can become markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 * @returns {E}
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @type {(tag: string, attributes?: Record<string, string | number>, ...children: Child[]) => HTMLElement} */
export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Record<string, string | number>, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(id: string) => HTMLElement} */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(name: string) => string} */
export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** @type {(share: number) => string} */
export const percent = (share) => `${Math.round(100 * share)}%`;

/**
 * Replaces an element's content only if it would differ, which keeps focus and a click in progress.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function update(parent, children) {
  children.forEach((child, i) => {
    const old = parent.children[i];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.children.length > children.length) parent.lastElementChild?.remove();
}

/**
 * @param {string[]} heads
 * @param {HTMLElement[]} rows
 * @param {string} [kind]
 */
export function table(heads, rows, kind = "") {
  return html("table", { class: kind }, html("tr", {}, ...heads.map((head) => html("th", { title: head }, head))), ...rows);
}
