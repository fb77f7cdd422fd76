package binder

// Providers say what they refuse only in words. This file reads those words.

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/portable"
)

var (
	// toolPosition finds a tool's place, as in "tools[3]" or "tools.3.input_schema".
	toolPosition = regexp.MustCompile(`(?i)(?:tools|declarations)[.\[](\d+)`)
	aboutSchemas = anyOf(`schema`, `declaration`)
	aboutTools   = anyOf(`tool`, `function`)
	// aboutCalls finds the words that speak of calls in the history, and not of definitions.
	aboutCalls = anyOf(`(tool|function)[ _]?(call|use|result|response)`, `role\W+tool`)

	// aboutImageCount tells, of an error about images, that it is their number which is wrong.
	aboutImageCount = anyOf(`too (many|much) (images|media)`, `(at most|up to|maximum of|more than) \d+ image`, `number of (allowed )?images`)

	// aboutSettings finds what is wrong with the app's account, model or parameters.
	aboutSettings = anyOf(
		`api[ _-]?key`, `credit balance`, `billing`, `quota`,
		`(invalid|unknown|unsupported|no such|not a valid) model\b`, `model_not_found`, `\bmodel\b.{0,80}(not found|not exist|decommissioned)`,
		`temperature`, `top_[pk]\b`, `max_(completion_|output_)?tokens`, `budget_tokens`,
	)
	// aboutToolSettings finds what rules out tools as such, and not one of them.
	aboutToolSettings = anyOf(
		`tool[ _-]choice`, `parallel_tool_calls`, `reasoning[._]effort`,
		`not support (tools|tool use|(tool|function) call)`, `(tools|tool use|calling) (is|are) not (supported|enabled)`,
	)
	// aboutGeneration finds a server's report that the model wrote a bad call, as Groq makes it.
	aboutGeneration = anyOf(`tool_use_failed`, `failed_generation`, `tool call validation failed`)
)

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)` + strings.Join(patterns, "|"))
}

// blamesSomethingElse reports whether an error is about something other than
// what the conversation holds. Leaving things out could then only hide it.
func blamesSomethingElse(text string) bool {
	switch {
	case aboutGeneration.MatchString(text):
		return true
	case aboutSchemas.MatchString(text) || toolPosition.MatchString(text):
		return false // A schema can have a property of any name, such as "temperature".
	case aboutToolSettings.MatchString(text):
		return true
	}
	return aboutSettings.MatchString(text) && !aboutTools.MatchString(text)
}

// A complaint is what a provider's error says about a request's tools.
type complaint struct {
	aboutDefinitions bool
	// pointsAt holds the sets of tools that it may mean, the likeliest first.
	pointsAt [][]Change
	// clue is the names or the position that point at them, or "".
	clue string
}

// readComplaint reads the error for req, which declared told. suspects are the tools that were new in it.
func readComplaint(text string, req *Request, told *declarations, suspects []Change) complaint {
	ofSchema := aboutSchemas.MatchString(text)
	c := complaint{aboutDefinitions: ofSchema || aboutTools.MatchString(aboutCalls.ReplaceAllString(text, ""))}
	if !c.aboutDefinitions {
		return c
	}
	if len(suspects) == 0 && ofSchema {
		// A provider can come to refuse what it once took, as when a gateway changes its route.
		suspects = slices.DeleteFunc(slices.Collect(told.all()), func(c Change) bool { return c.Fixed })
	}
	pointAt := func(wireNames ...string) (found []string) {
		set := slices.DeleteFunc(slices.Clone(suspects), func(c Change) bool { return !slices.Contains(wireNames, c.Definition.Name) })
		for _, tool := range set {
			found = append(found, tool.Definition.Name)
		}
		if found != nil {
			c.pointsAt = append(c.pointsAt, set)
		}
		return found
	}

	words := strings.FieldsFunc(text, func(r rune) bool { return !portable.LegalID(string(r)) })
	c.clue = strings.Join(pointAt(words...), " ")
	if at, ok := positionIn(text); ok {
		c.clue = cmp.Or(c.clue, strconv.Itoa(at))
		for _, name := range namesAt(at, req) {
			pointAt(name)
		}
	}
	return c
}

// namesAt returns the tools that a position may stand for: in the tools array,
// where a wire may put a placeholder in front, or among the latest additions.
func namesAt(position int, req *Request) (found []string) {
	take := func(list []catalog.Definition, i int) {
		if i >= 0 && i < len(list) {
			found = append(found, list[i].Name)
		}
	}
	declared := slices.Concat(req.Tools, req.Deferred)
	take(declared, position)
	take(declared, position-1)
	for _, turn := range slices.Backward(req.Turns) {
		if len(turn.Added) > 0 {
			take(turn.Added, position)
			break
		}
	}
	return found
}

// positionIn returns the place of a tool that an error gives. Of nested places, the last is the tool's.
func positionIn(text string) (int, bool) {
	positions := toolPosition.FindAllStringSubmatch(text, -1)
	if positions == nil {
		return 0, false
	}
	at, err := strconv.Atoi(positions[len(positions)-1][1])
	return at, err == nil
}
