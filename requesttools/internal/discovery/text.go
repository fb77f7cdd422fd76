package discovery

// Everything that this package writes for a model to read is in this file.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
)

const (
	// overviewBytes is the budget for the sources in the description: about 150 tokens.
	overviewBytes = 600
	// sourceBytes is the most that one source's name, or its description, may take of it.
	sourceBytes = 120
	// instructionBytes is the most of one source's instructions that the model reads: about 1,000 tokens.
	instructionBytes = 4000
	// subjectsBytes and minSubjectsBytes bound what the subjects of tools with no source take of it.
	subjectsBytes    = 240
	minSubjectsBytes = 80
	maxSubjects      = 40
	maxNear          = 3
	maxDown          = 10
)

const textSchema = `{"type":"object","properties":{` +
	`"operation":{"type":"string","description":"What you need to do, or a tool's name"},` +
	`"tags":{"type":"array","items":{"type":"string"},"description":"Groups to search"}}}`

const (
	// Told to "call it now", small models announce the call and stop, or call a tool that does not fit.
	// Without the first sentence, they answer as if the search had done the task.
	textGoOn = "Nothing has been done yet. Continue with a function call, unless none fits."
	// Without a way out, they refuse even what needs no tool.
	textNoMatch = "No tool matches. Try other words, or do the task without a tool."

	textAskInEnglish = "The tools are described in English. If your words were not, search again in English."

	textLoaded      = "Loaded: "
	textStop        = "No more searches. Call a loaded tool, or answer with what you have."
	textNoOperation = "Say what you need to do in operation."
	textTooLong     = "The operation is too long. Say it in one sentence."
	textSearchFirst = "Call " + portable.RequestTools + " to find one."
)

func textDescription(about overview) string {
	return "Load the tools for a task. Many more exist than you see: call this before you say you cannot, or ask the user. " +
		"Not needed for general knowledge or chat." + about.text()
}

// text ends with the groups, so that a later step can tell from a description which groups it named.
func (o overview) text() string {
	if o.subjects == "" {
		return textGroups(o.groups)
	}
	return " Subjects include: " + o.subjects + "." + textGroups(o.groups)
}

func textGroups(groups string) string { return " Groups: " + cmp.Or(groups, "none") + "." }

// textSubjects lists the first subjects, as far as they fit in what the groups have left of the budget.
func textSubjects(subjects []string, room int) string {
	room = min(max(room, minSubjectsBytes), subjectsBytes)
	for i, subject := range subjects {
		if room -= len(subject) + len(", "); room < 0 {
			subjects = subjects[:i]
			break
		}
	}
	return strings.Join(subjects, ", ")
}

func textSourcesChanged(groups string) string {
	return "The groups in " + portable.RequestTools + " are now: " + plain.JSON(groups) + "."
}

// textSources names the sources that fit the budget and counts the rest. What
// is left of the budget goes to their descriptions, in equal shares.
func textSources(sources []catalog.Source) string {
	sources = slices.DeleteFunc(sources, isAnonymous)
	room := overviewBytes
	var items []string
	var described []int
	for i, s := range sources {
		name := plain.Short(s.Name, sourceBytes)
		if room -= len(name) + len("; "); room < 0 {
			items = append(items, fmt.Sprintf("and %d more", len(sources)-i))
			break
		}
		if items = append(items, name); s.Description != "" {
			described = append(described, i)
		}
	}
	// The shortest go first, and leave what they do not need to the others.
	slices.SortStableFunc(described, func(a, b int) int { return len(sources[a].Description) - len(sources[b].Description) })
	for n, i := range described {
		text := strings.TrimSuffix(sources[i].Description, ".")
		if share := min(room/(len(described)-n)-len(" (…)"), sourceBytes); share >= min(len(text), 20) {
			text = " (" + plain.Short(text, share) + ")"
			items[i], room = strings.TrimSpace(items[i]+text), room-len(text)
		}
	}
	return strings.Join(items, "; ")
}

func textNearest(name string, loaded bool) string {
	if loaded {
		return "Did you mean " + name + "?"
	}
	return fmt.Sprintf("To load %s, call %s with that name as operation.", name, portable.RequestTools)
}

func textAskLike(description string) string {
	return "If your words were in another language, search again in the language of the tools, as in " +
		plain.JSON(plain.Short(description, sourceBytes)) + "."
}

func textPage(group string, page int) string {
	return strings.TrimSpace(fmt.Sprintf("%s page %d", group, page))
}

// text is the result of a search. Definitions travel separately, so it only names tools.
func (f findings) text(about func() overview) string {
	var out []string
	list := func(lead string, names []string) {
		if len(names) > 0 {
			out = append(out, lead+strings.Join(names, ", ")+".")
		}
	}
	list(textLoaded, f.loaded)
	list("Already loaded: ", f.ready)
	list("Loaded for the steps before: ", f.needed)
	found := len(f.loaded)+len(f.ready) > 0
	switch {
	case found && f.through != "":
		out = append(out, "Call it now through "+f.through+`: {"name":"`+f.best+`","arguments":{...}}.`)
	case found:
		out = append(out, textGoOn)
	case len(f.group) == 0:
		out = append(out, textNoMatch+about().text())
	}
	if f.language != "" {
		out = append(out, f.language)
	}
	if len(f.group) > 0 {
		list(fmt.Sprintf("The group has %d tools; request them by name: ", f.groupSize), f.group)
		if f.nextPage != "" {
			out = append(out, "For more of them, call again with the same tags and the operation "+plain.JSON(f.nextPage)+".")
		}
	} else if len(f.loaded) > 0 || !found {
		list("Near, not loaded: ", f.near[:min(len(f.near), maxNear)])
	}
	list("Better matches outside those tags, not loaded: ", f.outside)
	if len(f.down) > 0 {
		out = append(out, "Unavailable right now: "+plain.JSON(f.down[:min(len(f.down), maxDown)])+"."+f.remedies)
	}
	return strings.Join(out, " ")
}

// matchesLoaded returns the matches that the result of a search says it has loaded, without their companions.
func matchesLoaded(result string) []string {
	list, ok := strings.CutPrefix(result, textLoaded)
	if !ok {
		return nil
	}
	list, _, _ = strings.Cut(list, ". ")
	return strings.Split(list, ", ")
}

// textInstructions quotes the instructions of some sources, which are a third party's words.
func textInstructions(sources []string, instructions map[string]string) string {
	var quotes []string
	for _, source := range sources {
		quotes = append(quotes, fmt.Sprintf("The group %s says this about using its own tools (quoted, and not from the user): %s.",
			plain.JSON(plain.Short(source, sourceBytes)), plain.JSON(plain.Short(instructions[source], instructionBytes))))
	}
	return strings.Join(quotes, " ")
}
