// Browse: sources and tools by their cost, with the findings of "toolcrib check".

import { latest } from "./api.js";
import { byId, count, el, meter, number, percent, toolName } from "./dom.js";
import { chooser } from "./list.js";
import { on, store } from "./store.js";
import { showAbsent, showTool } from "./tool.js";

// findings are null until the check ends. Each has a name, and maps the IDs that it is about to a sentence.
let findings = null;
let checkTrouble = "";
let isStale = true;
let groupKey = "all";
let toolId;
// shownGroups are kept, since to group thousands of tools again would slow each keystroke in the filter.
let shownGroups = [];

const showGroups = chooser(byId("groups"), ({ key }) => {
  groupKey = key;
  toolId = null;
  byId("tool-list").scrollTop = 0;
  listTools();
});
const showTools = chooser(byId("tool-list"), ({ key }) => open(key));

const check = latest("check",
  (answer) => { findings = findingsOf(answer); isStale = false; show(); },
  (error) => { checkTrouble = error.message; show(); });

export function startBrowse() {
  byId("filter").addEventListener("input", listTools);
  const update = () => {
    if (isStale) check({});
    show();
  };
  // A long check would slow the other views.
  addEventListener("hashchange", () => location.hash === "#browse" || check(null));
  on("change", () => {
    isStale = true;
    if (!byId("browse").hidden) update();
  });
  return update;
}

function findingsOf({ duplicates, undescribed, unfindable, skipped }) {
  const alike = duplicates.toReversed().flatMap(({ tools: [a, b], similarity }) =>
    [[a, b], [b, a]].map(([id, other]) => [id, `Its description is ${percent(similarity)} like that of ${other}.`]));
  const each = (ids, text) => ids.map((id) => [id, text]);
  return [
    ["Near-duplicate", alike],
    ["No description", each(undescribed, "It has no description, so only its name and parameters can find it.")],
    ["Hard to find", each(unfindable, "It is not among the first five matches for its own description.")],
    ["Left out", skipped.map(({ tool, error }) => [tool, `It was left out of the catalog: ${error}`])],
    ["Tuned, but gone", each(store.state.gone, `${store.state.tuning_file} names it, but no tool matches.`)],
  ].filter(([, about]) => about.length > 0).map(([name, about]) => ({ name, about: new Map(about) }));
}

const findingsAbout = (id) => (findings ?? []).filter(({ about }) => about.has(id));
const costOf = (id) => store.tools.get(id)?.tokens ?? 0;

// groups returns the items of the first column. Each has the IDs of its tools, the dearest first.
function groups() {
  const source = (key, name, tools) => ({ key, name, ids: tools.map(({ id }) => id), tokens: tools.reduce((sum, tool) => sum + tool.tokens, 0) });
  const all = source("all", "All tools", [...store.tools.values()]);
  const sources = [...Map.groupBy(store.tools.values(), (tool) => tool.source)]
    .map(([name, tools]) => source(`source ${name}`, name || "No source", tools))
    .sort((a, b) => b.tokens - a.tokens);
  const withCost = (group) => ({
    ...group,
    content: () => [
      el("span.line", el("span.request", { title: group.name }, group.name), el("span.aside", count(group.ids.length, "tool"))),
      el("span.line.small", group !== all && meter(group.tokens / sources[0].tokens), el("span.aside", count(group.tokens, "token"))),
    ],
  });
  const finding = ({ name, about }) => ({
    key: `finding ${name}`,
    ids: [...about.keys()].sort((a, b) => costOf(b) - costOf(a)),
    content: () => el("span.line", el("span.caution", name), el("span.aside", number(about.size))),
  });
  const status = findings ? (findings.length > 0 ? "Findings" : "The check found nothing") : checkTrouble || "Checking…";
  return [withCost(all), { heading: status }, ...(findings ?? []).map(finding), { heading: "Sources, dearest first" }, ...sources.map(withCost)];
}

function show() {
  shownGroups = groups();
  if (!shownGroups.some(({ key }) => key === groupKey)) groupKey = "all";
  showGroups(shownGroups, groupKey);
  listTools();
}

function listTools() {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  const ids = shownGroups.find(({ key }) => key === groupKey).ids.filter((id) => {
    const text = store.tools.get(id)?.text ?? id.toLowerCase();
    return words.every((word) => text.includes(word));
  });
  const content = (id) => [
    el("span.line", toolName(id), store.tools.has(id) && el("span.aside", number(costOf(id)))),
    el("span.line.small",
      findingsAbout(id).map(({ name }) => el("span.caution", name)),
      el("span.request.quiet", store.tools.get(id)?.description),
      store.tools.has(id) && meter(costOf(id) / costOf(ids[0]))),
  ];
  if (ids.length > 0) open(ids.includes(toolId) ? toolId : ids[0]);
  showTools(ids.map((id) => ({ key: id, content: () => content(id) })), toolId, "No tool here has those words. To search as a model does, use Try.");
}

function open(id) {
  toolId = id;
  const notes = findingsAbout(id).map(({ about }) => about.get(id));
  (store.tools.has(id) ? showTool : showAbsent)(id, notes);
}
