package recovery

// A model that loses the oldest messages would do their work again. So the note
// in their place lists the calls that they held, in brief. The calls of a task that
// is under way are always listed, and if that list does not fit, the run stops.

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/internal/transcript"
	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// A long text among a call's arguments keeps its head, its tail, and as much
// again from where it first differs from the other texts of that argument.
const (
	headBytes = 60
	tailBytes = 30
	// resultBytes is how much of a result is listed. It tells success from failure, and often has a new ID.
	resultBytes = 100
)

// A pastCall is a call with its result.
type pastCall struct {
	wire.Call
	result wire.Result
	// message is the index of its reply among the messages, tool changes aside.
	message int
}

// pastCalls returns the calls among the first n messages of history, tool changes aside.
// Searches are not among them, since the model may have to repeat those.
func pastCalls(history []wire.Message, n int) []pastCall {
	messages := transcript.WithoutChanges(history)
	var calls []pastCall
	for i := range min(n, len(messages)) - 1 {
		// Each reply is followed by its results, in the order of its calls.
		for j, result := range messages[i+1].Results {
			if call := messages[i].Calls[j]; call.Name != portable.RequestTools {
				calls = append(calls, pastCall{call, result, i})
			}
		}
	}
	return calls
}

// listedCalls returns the calls of the skipped messages that are listed, and how many are not.
func (o *omissions) listedCalls(history []wire.Message) (listed []pastCall, unlisted int) {
	all := pastCalls(history, o.Messages)
	listed = slices.DeleteFunc(all, func(c pastCall) bool { return c.message < o.Unlisted })
	return listed, len(all) - len(listed)
}

// finishedCalls returns the listed calls that belong to finished tasks: those
// that a reply without calls has followed, among the skipped messages.
func (o *omissions) finishedCalls(history []wire.Message) []pastCall {
	lastAnswer := -1
	for i, m := range transcript.WithoutChanges(history)[:o.Messages] {
		if m.Role == wire.RoleAssistant && len(m.Calls) == 0 {
			lastAnswer = i
		}
	}
	listed, _ := o.listedCalls(history)
	return slices.DeleteFunc(listed, func(c pastCall) bool { return c.message > lastAnswer })
}

// unlistOldest stops listing the older half of calls, and reports whether there were any.
func (o *omissions) unlistOldest(calls []pastCall) bool {
	if len(calls) > 0 {
		o.Unlisted = calls[(len(calls)-1)/2].message + 1
	}
	return len(calls) > 0
}

// describeCalls returns a line for each call, but only one for calls that are alike.
func describeCalls(calls []pastCall) string {
	// The first pass only learns where the texts of each argument differ.
	texts := map[string]*commonStart{}
	for _, c := range calls {
		rewriteLongTexts(gjson.Parse(c.Arguments), c.Name, func(path, text string) string {
			if texts[path] == nil {
				texts[path] = &commonStart{text, len(text)}
			}
			texts[path].add(text)
			return ""
		})
	}
	var lines []string
	times := map[string]int{}
	for _, c := range calls {
		arguments := rewriteLongTexts(gjson.Parse(c.Arguments), c.Name, func(path, text string) string { return excerpt(text, texts[path].length) })
		line := textPastCall(c.Name, arguments, c.result)
		if times[line]++; times[line] == 1 {
			lines = append(lines, line)
		}
	}
	for i, line := range lines {
		lines[i] += textTimes(times[line])
	}
	return strings.Join(lines, "\n")
}

// A commonStart is the length of what some texts all start with, and the first of them.
type commonStart struct {
	first  string
	length int
}

func (c *commonStart) add(text string) {
	same := 0
	for same < min(c.length, len(text)) && text[same] == c.first[same] {
		same++
	}
	c.length = same
}

// excerpt shortens a long text, whose first bytes up to differsAt are the same in other calls.
func excerpt(text string, differsAt int) string {
	pieces := []string{text[:headBytes]}
	tail := len(text) - tailBytes
	if differsAt >= headBytes/2 && differsAt < tail {
		from := differsAt - headBytes/3 // The difference may be in the middle of a name.
		pieces = append(pieces, text[from:min(from+headBytes, tail)])
	}
	return strings.ToValidUTF8(strings.Join(append(pieces, text[tail:]), "…"), "")
}

// rewriteLongTexts returns a JSON value on one line, with each long text replaced. All
// else stays, because short values and the items of lists are what tell calls apart.
func rewriteLongTexts(value gjson.Result, path string, replace func(path, text string) string) string {
	var items []string
	switch {
	case value.IsArray():
		for _, item := range value.ForEach {
			items = append(items, rewriteLongTexts(item, path, replace))
		}
		return "[" + strings.Join(items, ",") + "]"
	case value.IsObject():
		for key, item := range value.ForEach {
			items = append(items, key.Raw+":"+rewriteLongTexts(item, path+"."+key.Str, replace))
		}
		return "{" + strings.Join(items, ",") + "}"
	case len(value.Str) <= 2*headBytes+tailBytes:
		return value.Raw
	}
	// Models put whole objects into strings, above all the arguments of call_tool.
	if inner, err := plain.ParseObject(value.Str); err == nil {
		return rewriteLongTexts(inner, path, replace)
	}
	return plain.JSON(replace(path, value.Str))
}
