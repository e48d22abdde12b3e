// Builds and updates the page. A string only ever becomes a text node or an attribute's value, so
// nothing from the cluster can be taken for markup.

/** @typedef {Node | string | number | false | null | undefined} Part */
/** @typedef {Part | Part[]} Content */
/** @typedef {Record<string, string | number | false>} Attributes */

const svgTags = new Set(["svg", "rect", "line", "polyline", "circle"]);

/**
 * @param {string} tag
 * @param {Attributes} attributes Those that are false are left out.
 * @param {Content[]} contents
 * @returns {Element}
 */
export function el(tag, attributes, ...contents) {
  const element = svgTags.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) element.setAttribute(name, String(value));
  }
  for (const part of contents.flat()) {
    if (part instanceof Node) element.append(part);
    else if (part || part === 0) element.append(String(part));
  }
  return element;
}

/**
 * Makes the children of `shown` like those of `wanted`, and keeps every node that it can, so that an
 * update costs nobody their focus, their selection or their place.
 *
 * @param {Element} shown
 * @param {Element} wanted
 */
export function update(shown, wanted) {
  const present = [...shown.childNodes];
  const next = [...wanted.childNodes];
  for (const extra of present.slice(next.length)) extra.remove();
  next.forEach((node, index) => {
    const old = present[index];
    if (!old) {
      shown.append(node);
    } else if (old instanceof Element && node instanceof Element && old.tagName === node.tagName) {
      copyAttributes(node, old);
      update(old, node);
    } else if (!old.isEqualNode(node)) {
      old.replaceWith(node);
    }
  });
}

/**
 * @param {Element} from
 * @param {Element} to
 */
function copyAttributes(from, to) {
  for (const name of to.getAttributeNames()) {
    if (!from.hasAttribute(name)) to.removeAttribute(name);
  }
  for (const { name, value } of from.attributes) {
    if (to.getAttribute(name) !== value) to.setAttribute(name, value);
  }
}
