// Preload's threshold: a slider under the curves of tools ready and needless preloads.

import { byId, el, fill, percent } from "./dom.js";
import { change, on, store } from "./store.js";

const slider = byId("threshold");

// moving is set from when the slider is moved until the server has its value, so that no judgement puts it back.
let moving = false;

export function startCurve() {
  slider.addEventListener("input", () => {
    moving = slider.valueAsNumber !== store.judgement.draft.preload_threshold; // Back where it began, it sends nothing.
    draw(slider.valueAsNumber);
  });
  slider.addEventListener("change", async () => {
    const threshold = slider.valueAsNumber;
    await change("add", { list: "preload", threshold });
    moving = slider.valueAsNumber !== threshold;
  });
  on("judgement", () => {
    if (!store.judgement || moving) return;
    slider.value = store.judgement.draft.preload_threshold;
    draw(store.judgement.draft.preload_threshold);
  });
}

function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function draw(threshold) {
  const { curve, draft, saved } = store.judgement;
  const hasNoToolCases = draft.no_tool_cases > 0;
  // The chart is 100 by 100, and its top is the highest point.
  const top = Math.max(0.1, ...curve.flatMap((point) => [point.preload_all, point.false_preload]));
  const x = (value) => (100 * (value - slider.min)) / (slider.max - slider.min);
  const y = (share) => 100 - (100 * share) / top;
  const here = curve.find((point) => Math.abs(point.threshold - threshold) < 1e-9) ?? draft;
  const series = (name, key) => {
    const line = "M" + curve.map((point) => `${x(point.threshold)},${y(point[key])}`).join("L");
    return [
      shape("path", { class: `area ${name}`, d: `${line}V100H0Z` }),
      shape("path", { class: `line ${name}`, d: line }),
      shape("path", { class: `dot ${name}`, d: `M${x(threshold)},${y(here[key])}h0` }),
    ];
  };
  fill(byId("curve"),
    shape("path", { class: "marker saved", d: `M${x(saved.preload_threshold)},0V100` }),
    shape("path", { class: "marker", d: `M${x(threshold)},0V100` }),
    series("ready", "preload_all"),
    hasNoToolCases && series("needless", "false_preload"));
  byId("threshold-value").value = threshold.toFixed(2);
  fill(byId("curve-legend"),
    el("span.swatch.ready", el("b", percent(here.preload_all)), " ready"),
    el("span.swatch.needless", hasNoToolCases ? [el("b", percent(here.false_preload)), " needless"] : "needless: not known"));
  slider.setAttribute("aria-valuetext", `${threshold.toFixed(2)}: ${byId("curve-legend").innerText}`);
}
