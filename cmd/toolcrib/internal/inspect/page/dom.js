// Building the page's elements. A string always becomes a text node, and is never read as HTML.

export const byId = (id) => document.getElementById(id);

// el("p.quiet", {title: "…"}, "text", child) makes an element. The attributes may be left out. One that starts with "on"
// is a listener, and one that starts with "--" is a CSS variable. A child may be a list, or false or null for nothing.
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child !== false && child != null);

// fill replaces an element's children. If one with a data-key had the focus, its successor gets it.
export function fill(element, ...children) {
  const hadFocus = element.contains(document.activeElement);
  const key = document.activeElement?.dataset.key;
  element.replaceChildren(...present(children));
  if (hadFocus && key) {
    element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
  }
}

// arrowKeys lets the up and down keys move among the elements of a container that match a selector.
export function arrowKeys(container, selector, onMove) {
  container.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const all = [...container.querySelectorAll(selector)];
    const place = all.indexOf(event.target);
    const next = step && place >= 0 && all[place + step];
    const isWithinText = event.target.selectionStart < event.target.textLength;
    if (!next || isWithinText) return;
    event.preventDefault();
    next.focus();
    onMove?.(next);
  });
}

const numberFormat = new Intl.NumberFormat("en");
export const number = (n) => numberFormat.format(Math.round(n));
export const percent = (share) => `${+(100 * share).toFixed(1)}%`;
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const signed = (n, digits) => (n < 0 ? "−" : "+") + Math.abs(n).toFixed(digits);
export const sentence = (text) => text[0].toUpperCase() + text.slice(1) + ".";

// toolName sets an ID with its source in a quieter colour.
export function toolName(id) {
  const start = id.lastIndexOf("/") + 1;
  return el("span.id", { title: id }, el("span.quiet", id.slice(0, start)), el("span", id.slice(start)));
}

// meter draws a share, from 0 to 1, as a bar.
export const meter = (share) => el("span.meter", { "--share": share });
