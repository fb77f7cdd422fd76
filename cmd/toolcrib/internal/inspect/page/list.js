// A list of which one item is chosen. It is one stop for the Tab key, and the arrow keys move within it.

import { arrowKeys, el, fill, number } from "./dom.js";

const pageSize = 50;

// chooser returns a function that shows items in a container. An item has a key and a function that gives its content,
// or else only a heading.
export function chooser(container, onChoose) {
  let limit = pageSize;
  const mark = (chosen) => {
    const buttons = [...container.querySelectorAll(".item")];
    for (const button of buttons) {
      button.setAttribute("aria-current", button === chosen);
      button.tabIndex = button === (chosen ?? buttons[0]) ? 0 : -1;
    }
  };
  const draw = (item) => {
    if (item.heading) return el("h2", item.heading);
    const onclick = (event) => {
      mark(event.currentTarget);
      onChoose(item);
    };
    return el("button.item", { "data-key": item.key, onclick }, item.content());
  };
  arrowKeys(container, ".item", (button) => button.click());

  return function show(items, chosenKey, whenEmpty) {
    const showMore = () => {
      const shown = limit;
      limit += 8 * pageSize;
      show(items, container.querySelector('[aria-current="true"]')?.dataset.key);
      container.children[shown].focus();
    };
    fill(container,
      items.slice(0, limit).map(draw),
      items.length > limit && el("button.plain.more", { onclick: showMore }, `Show more of the other ${number(items.length - limit)}`),
      items.length === 0 && el("p.nothing", whenEmpty));
    mark([...container.querySelectorAll(".item")].find((button) => button.dataset.key === chosenKey));
  };
}
