package protocol

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// Arguments gathers one call's arguments from the fragments of a stream.
//
// Fragments should simply add up, but servers also open with a placeholder, send
// all that they have so far each time, and repeat the whole at the end, at times
// encoded once more as a string. The zero value is ready.
type Arguments struct {
	fragments []string
	nesting   nesting
}

// Add takes the next fragment.
func (a *Arguments) Add(fragment string) {
	if fragment == "" {
		return
	}
	if len(a.fragments) == 1 && (a.fragments[0] == "null" || a.fragments[0] == "[]") { // placeholders that are no object
		a.fragments = nil
	}
	a.fragments = append(a.fragments, fragment)
	for i := range len(fragment) {
		a.nesting.step(fragment[i])
	}
}

// Begun reports whether any fragment has arrived.
func (a *Arguments) Begun() bool { return a.fragments != nil }

// Closed reports whether the fragments so far leave nothing open.
func (a *Arguments) Closed() bool { return a.Begun() && a.nesting.outside() }

// Text returns the arguments. Broken JSON that shows no sign of a repeat is
// returned as it came, since that is the model's mistake and it can be told so.
// Repeats that disagree are the server's, and make the reply malformed.
func (a *Arguments) Text() (string, error) {
	joined := strings.Join(a.fragments, "")
	if isObject(joined) {
		return joined, nil
	}
	values := splitValues(joined)
	if text, ok := agreed(values); ok {
		return text, nil
	}
	attempts, restarted := withoutRestarts(a.fragments)
	if text, ok := agreed(attempts); ok && restarted {
		return text, nil
	}
	if !restarted && !a.showsRepeat(values) {
		return joined, nil
	}
	return "", RepeatsDiffer()
}

// showsRepeat reports whether a whole object came beside other arguments.
func (a *Arguments) showsRepeat(values []string) bool {
	if len(values) > 1 && isObject(values[0]) && strings.ContainsAny(values[1][:1], `{"`) {
		return true
	}
	last := len(a.fragments) - 1
	return last > 0 && isObject(decoded(a.fragments[last]))
}

// agreed returns the object that all of values are, placeholders aside.
func agreed(values []string) (text string, ok bool) {
	for _, v := range values {
		switch v = decoded(v); {
		case isPlaceholder(v):
		case !isObject(v):
			return "", false
		case text == "":
			text = v
		case !SameArguments(text, v):
			return "", false
		}
	}
	return text, true
}

// withoutRestarts returns the values that fragments hold, leaving out each
// unfinished start that the server then sent again.
func withoutRestarts(fragments []string) (values []string, restarted bool) {
	var current strings.Builder // the value so far
	var n nesting
	var abandoned []string
	for _, fragment := range fragments {
		if !n.outside() && startsAgain(current.String(), decoded(fragment)) {
			abandoned = append(abandoned, compact(current.String()))
			current.Reset()
			n = nesting{}
		}
		current.WriteString(fragment)
		for i := range len(fragment) {
			n.step(fragment[i])
		}
		if n.outside() {
			values = append(values, splitValues(current.String())...)
			current.Reset()
		}
	}
	values = append(values, splitValues(current.String())...)
	text, _ := agreed(values)
	text = compact(text)
	for _, start := range abandoned {
		if !strings.HasPrefix(text, start) {
			values = append(values, start) // it was the start of something else, so the values disagree
		}
	}
	return values, abandoned != nil
}

// startsAgain reports whether fragment opens the object that unfinished opened,
// as far as the shorter of the two goes. A brace alone shows nothing, since every
// nested object starts with one.
func startsAgain(unfinished, fragment string) bool {
	again := compact(fragment)
	if !strings.HasPrefix(again, "{") {
		return false
	}
	start := compact(unfinished[:min(len(unfinished), 2*len(fragment))]) // with room for other spacing
	return strings.HasPrefix(again, start) || len(again) > len(`{"`) && strings.HasPrefix(start, again)
}

// splitValues cuts text after each object, array or string that is inside no other.
func splitValues(text string) []string {
	var values []string
	var n nesting
	start := 0
	for i := range len(text) {
		inside := !n.outside()
		n.step(text[i])
		if inside && n.outside() || i == len(text)-1 {
			if v := strings.TrimSpace(text[start : i+1]); v != "" {
				values = append(values, v)
			}
			start = i + 1
		}
	}
	return values
}

// decoded returns what v says if it is a JSON string, and otherwise v.
func decoded(v string) string {
	if strings.HasPrefix(v, `"`) && gjson.Valid(v) {
		return gjson.Parse(v).Str
	}
	return v
}

func isObject(text string) bool {
	_, err := plain.ParseObject(text)
	return err == nil
}

// isPlaceholder reports whether v is what servers send while they have no arguments.
func isPlaceholder(v string) bool {
	v = compact(v)
	return v == "" || v == "{}" || v == "null"
}

// compact drops the white space between the tokens of JSON, which may be unfinished.
func compact(text string) string { return string(pretty.Ugly([]byte(text))) }

// RepeatsDiffer returns the fault for a stream that gives one call twice, and not the same each time.
func RepeatsDiffer() error { return Ambiguous("repeats a call, and the repeats differ") }

// SameArguments reports whether two calls' arguments say the same.
func SameArguments(a, b string) bool { return a == b || FormOf(a) == FormOf(b) }

// A Form is a call's arguments, without regard to their spacing, escapes and order of keys.
type Form struct {
	text string // "" for none, or for a placeholder
	// Whole says that they are an object with something in it, and so neither a placeholder nor a piece.
	Whole bool
}

// FormOf returns the form of arguments.
func FormOf(arguments string) Form {
	if isPlaceholder(arguments) {
		return Form{}
	}
	decoder := json.NewDecoder(strings.NewReader(arguments))
	decoder.UseNumber() // so that long IDs are not rounded to the same number
	var object map[string]any
	if !isObject(arguments) || decoder.Decode(&object) != nil {
		return Form{text: arguments}
	}
	return Form{text: plain.JSON(object), Whole: true}
}

// Empty reports whether there are no arguments, or only a placeholder.
func (f Form) Empty() bool { return f.text == "" }

// MayBe reports whether f and other could be of one call: they are the same, or one is not whole.
func (f Form) MayBe(other Form) bool { return f == other || !f.Whole || !other.Whole }

// A nesting follows JSON text byte by byte, and knows whether it is inside a value.
type nesting struct {
	depth             int
	inString, escaped bool
}

func (n *nesting) outside() bool { return n.depth <= 0 && !n.inString }

func (n *nesting) step(b byte) {
	switch {
	case n.escaped:
		n.escaped = false
	case n.inString:
		n.escaped, n.inString = b == '\\', b != '"'
	case b == '"':
		n.inString = true
	case b == '{' || b == '[':
		n.depth++
	case b == '}' || b == ']':
		n.depth--
	}
}
