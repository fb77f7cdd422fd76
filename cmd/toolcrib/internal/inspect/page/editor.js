// The form that adds a tag, alias, example, synonym or need.

import { el } from "./dom.js";
import { changeFrom } from "./store.js";

export const listNames = { tags: "tag", aliases: "alias", examples: "example", synonyms: "synonym", needs: "need", preload: "threshold" };

const forTool = "For a tool or pattern";
const kinds = {
  tags: { keyLabel: forTool, label: "Tags", hint: "payments, card", help: "A tag scores, and narrows a search that names it." },
  aliases: { keyLabel: forTool, label: "Aliases", hint: "another name for it", help: "An alias scores, and loads the tool as its own name does." },
  examples: { keyLabel: forTool, label: "Request", hint: "as someone would ask for it", help: "An example teaches the search your users’ words." },
  synonyms: { keyLabel: "The tools’ word", label: "Also said as", hint: "chargeback, money back", help: "A synonym holds for the whole catalog, both ways." },
  needs: { keyLabel: forTool, label: "Needs the tool", hint: "its ID", help: "A tool that is needed is bound along with the one that needs it." },
};

// editor returns a form that starts out about the tool with this ID.
export function editor(id) {
  const box = (name) => el("input", { name, required: "", autocomplete: "off", spellcheck: "false", dir: "auto" });
  const [key, texts, keyLabel, textsLabel, help] = [box("key"), box("texts"), el("span"), el("span"), el("p.note")];
  const offerTools = (input, offered) => (offered ? input.setAttribute("list", "tool-ids") : input.removeAttribute("list"));
  let list;

  const choose = (next) => {
    if (!list || list === "synonyms" || next === "synonyms") key.value = next === "synonyms" ? "" : id;
    list = next;
    keyLabel.textContent = kinds[list].keyLabel;
    textsLabel.textContent = kinds[list].label;
    help.textContent = kinds[list].help;
    texts.placeholder = kinds[list].hint;
    key.placeholder = list === "synonyms" ? "refund" : "billing/*";
    offerTools(key, list !== "synonyms");
    offerTools(texts, list === "needs");
  };
  const onsubmit = (event) => {
    event.preventDefault();
    const isOne = list === "examples" || list === "needs";
    changeFrom(texts, "add", { list, key: key.value, texts: isOne ? [texts.value] : texts.value.split(",") });
  };
  choose("tags");

  return el("form.editor", { onsubmit },
    el("div.segments", { role: "radiogroup", "aria-label": "What to add" }, Object.keys(kinds).map((each) =>
      el("label", el("input", { type: "radio", name: "list", checked: each === list && "", onchange: () => choose(each) }), listNames[each]))),
    el("div.fields", el("label", keyLabel, key), el("label", textsLabel, texts), el("button", "Add")),
    help);
}
