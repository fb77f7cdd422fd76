// The page's frame: its three views, the header and the keys. Start here.

import { startBrowse } from "./browse.js";
import { byId, count, el, fill, number } from "./dom.js";
import { startEdits } from "./edits.js";
import { startMend } from "./mend.js";
import { change, load, on, refresh, store, toastError } from "./store.js";
import { startTry } from "./try.js";

// Each view gives a function that is called when it is shown.
const views = { try: startTry(), mend: startMend(), browse: startBrowse() };
startEdits();

function showView() {
  const shown = Object.keys(views).find((name) => location.hash === `#${name}`) ?? "try";
  for (const name of Object.keys(views)) {
    byId(name).hidden = name !== shown;
    document.querySelector(`nav [href="#${name}"]`).setAttribute("aria-current", name === shown);
  }
  views[shown]();
}

on("state", () => {
  const { ranker, cases, changed } = store.state;
  fill(byId("about"), el("span", count(store.tools.size, "tool")), el("span", count(cases, "case")), el("span", { title: ranker }, `${ranker.split(" ")[0]} ranker`));
  byId("changed").hidden = changed.length === 0;
  fill(byId("changed"),
    `Another program has changed ${changed.join(" and ")}, so the page will not write there. Reloading keeps your unsaved edits.`,
    el("button", { "data-key": "reload", onclick: () => change("reload") }, "Reload"));
});

on("judgement", () => {
  const misses = store.judgement?.draft.misses.length ?? 0;
  byId("miss-count").hidden = misses === 0;
  byId("miss-count").textContent = number(misses);
});

byId("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("textarea, input:not([type=range], [type=radio])");
  if (isTyping && event.key === "Escape") {
    event.preventDefault(); // The text stays.
    event.target.blur();
  }
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const view = Object.keys(views)[event.key - 1];
  if (view) {
    event.preventDefault();
    location.hash = view;
  } else if (event.key === "/") {
    event.preventDefault();
    if (byId("browse").hidden) location.hash = "try";
    byId(byId("browse").hidden ? "request" : "filter").focus();
  }
});

try {
  await load();
  fill(byId("tool-ids"), [...store.tools.keys()].sort().map((value) => el("option", { value })));
  showView();
  addEventListener("hashchange", showView);
  addEventListener("focus", () => refresh().catch(toastError));
} catch (error) {
  toastError(error);
}
