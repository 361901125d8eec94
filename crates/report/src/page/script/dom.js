// Making elements. A string among the children becomes a text node, never markup.
"use strict";

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => void)>} Attributes */

/** @type {(id: string) => any} */
const byId = (id) => document.getElementById(id);

/** @type {<T extends Element>(made: T, attributes: Attributes, children: Child[]) => T} */
function filled(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name.slice("on".length), value);
    else if (value !== null && value !== undefined) made.setAttribute(name, String(value));
  }
  made.append(...children.filter(Boolean));
  return made;
}

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => HTMLElement} */
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => SVGElement} */
const svg = (tag, attributes = {}, ...children) => filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(id: string, ...children: Child[]) => void} */
const show = (id, ...children) => byId(id).replaceChildren(...children.filter(Boolean));

/** Its `key` lets it keep the focus when it is made anew.
 * @type {(key: string, label: string, onclick: (event: MouseEvent) => void, more?: Attributes) => HTMLElement} */
const button = (key, label, onclick, more = {}) => html("button", { type: "button", "data-key": key, onclick, ...more }, label);

const FONT = "Helvetica, Arial, sans-serif";
const TEXT_SIZE = 12;
const [INK, GREY] = ["#222", "#666"];
const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: `${TEXT_SIZE}px ${FONT}` });

/** Of text in a drawing.
 * @type {(text: string) => number} */
const widthOf = (text) => ruler.measureText(text).width;

/** `y` is the middle of the line. XML cannot hold control characters.
 * @type {(text: string, x: number, y: number, more?: Attributes) => SVGElement} */
const written = (text, x, y, more = {}) => svg("text", { x: x.toFixed(1), y: (y + 4).toFixed(1), ...more }, text.replace(/[\p{Cc}\ufffe\uffff]/gu, " "));

/** @type {(text: string, width: number, measure?: (text: string) => number) => string[]} */
function wrapped(text, width, measure = widthOf) {
  const lines = [];
  for (const word of text.split(" ")) {
    if (lines.length && measure(`${lines.at(-1)} ${word}`) <= width) lines.push(`${lines.pop()} ${word}`);
    else lines.push(word);
  }
  return lines;
}

/** A part of a whole.
 * @type {(share: number) => HTMLElement} */
const bar = (share) => html("div", { class: "bar" }, html("div", { style: `width: ${100 * share}%` }));
