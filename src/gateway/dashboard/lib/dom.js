// Elements are built here and nowhere else. A string child always becomes a text node.

/** @param {Child[]} children @returns {(Node | string)[]} */
const flat = (children) => children.flatMap((child) => (Array.isArray(child) ? flat(child) : child || []));

/**
 * Replaces what `parent` holds.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...flat(children));
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {string | Partial<HTMLElementTagNameMap[T]>} [properties] A string is the class.
 * @param {Child[]} children
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  fill(element, children);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  return element;
}

/**
 * A box whose width or height is a share of its parent's.
 * @param {string} kind
 * @param {number} share
 */
export function sized(kind, share) {
  const element = h("span", kind);
  element.style.setProperty("--share", `${Math.max(0, Math.min(1, share || 0)) * 100}%`);
  return element;
}

/**
 * A line drawing on a grid of 24.
 * @param {string} outline
 */
export function icon(outline) {
  const space = "http://www.w3.org/2000/svg";
  const [svg, path] = [document.createElementNS(space, "svg"), document.createElementNS(space, "path")];
  path.setAttribute("d", outline);
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.ariaHidden = "true";
  svg.append(path);
  return svg;
}

let ids = 0;
export const newId = () => `id-${++ids}`;
