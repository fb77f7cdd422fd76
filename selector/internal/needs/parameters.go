package needs

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/words"
)

const (
	// maxParameters is how many of a tool's required parameters are read.
	maxParameters = 16
	// openingBytes is how much of a description says what a thing is. The rest is detail.
	openingBytes = 160
)

// A parameter is one that a tool requires.
type parameter struct {
	name, description string
	// identifies says that its value is an ID, which a user seldom knows.
	identifies bool
	// mayBeKey says that it is text which is named for the tool's subject, and is not described as a name.
	mayBeKey bool
	// things are the stems of what it identifies, the main one last, if its name says so. about are those of its description.
	things, about []string
	// identified is what it is taken to identify in the end. It is worked out on first use.
	identified []string
}

// readParameters returns a tool's required parameters, and those of the objects among them.
func (s *source) readParameters(tool Tool) (all []parameter) {
	schema := tool.Definition().Schema
	if !strings.Contains(schema, `"required"`) {
		return nil
	}
	root := gjson.Parse(schema)
	eachRequired(root, root, func(name string, schema gjson.Result) {
		all = append(all, s.readParameter(tool, name, schema))
		if !all[len(all)-1].identifies && strings.Contains(schema.Raw, `"required"`) {
			eachRequired(root, schema, func(name string, schema gjson.Result) { all = append(all, s.readParameter(tool, name, schema)) })
		}
	})
	return all[:min(len(all), maxParameters)]
}

// eachRequired calls do with each required property of an object in the schema root.
func eachRequired(root, object gjson.Result, do func(name string, schema gjson.Result)) {
	var properties gjson.Result
	var required []string
	object.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "properties":
			properties = value
		case "required":
			value.ForEach(func(_, name gjson.Result) bool {
				required = append(required, name.Str)
				return len(required) < maxParameters
			})
		}
		return true
	})
	properties.ForEach(func(name, schema gjson.Result) bool {
		if !slices.Contains(required, name.Str) {
			return true
		}
		if strings.Contains(schema.Raw, `"$ref"`) {
			if defined, ok := strings.CutPrefix(schema.Get("$ref").Str, "#/$defs/"); ok {
				schema = root.Get("$defs." + gjson.Escape(defined))
			}
		}
		do(name.Str, schema)
		return true
	})
}

func (s *source) readParameter(tool Tool, name string, schema gjson.Result) parameter {
	p := parameter{name: name}
	var kind string
	var isChoice, holdsID bool
	schema.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "description":
			p.description = value.Str
		case "type":
			kind = value.Str
		case "enum", "const":
			isChoice = true
		case "properties":
			holdsID = value.Get("id").Exists() || value.Get("ID").Exists()
		}
		return true
	})
	namedForThing := func() bool { return words.Shared(s.reader.Things(name), tool.Things) > 0 }
	switch {
	case isChoice || kind == "boolean":
	case holdsID || s.endsInID(name) && name != "key" || saysID(opening(p.description)):
		s.markID(&p)
	case kind == "string":
		p.mayBeKey = !strings.Contains(strings.ToLower(opening(p.description)), "name") && namedForThing()
	case (kind == "integer" || kind == "object") && namedForThing():
		s.markID(&p) // A client written in Go takes the whole object, or a number that is named for it: DeleteIssue(issue int).
	}
	return p
}

// opening returns the part of a description that says what a thing is.
func opening(description string) string { return description[:min(len(description), openingBytes)] }

// markKeys finds the IDs that nothing calls an ID. In "void_invoice(invoice)" the text is one if some tool gets an
// invoice by it. In "send_message(message)" it is not.
func (s *source) markKeys() {
	keys := map[string]bool{}
	for i, tool := range s.tools {
		for _, p := range s.parameters[i] {
			if p.mayBeKey && tool.Intent == words.Read && s.mannerOf(tool) == 0 {
				keys[p.name] = true
			}
		}
	}
	for _, parameters := range s.parameters {
		for j := range parameters {
			if p := &parameters[j]; p.mayBeKey && keys[p.name] {
				s.markID(p)
			}
		}
	}
}

// markID notes that a parameter is an ID, and what its name and description say that it identifies.
func (s *source) markID(p *parameter) {
	p.identifies, p.about = true, s.things(opening(p.description))
	for _, w := range s.reader.Split(p.name) {
		// In "run_id" and "search_id", a verb is a thing.
		if words.IsSubject(w) || words.ClassOf(w.Text).IsAction() {
			p.things = append(p.things, s.reader.Stem(w.Text))
		}
	}
	if last := len(p.things) - 1; last >= 0 && isIDWord(p.things[last]) {
		p.things = p.things[:last]
	}
}

// things returns the stems of what a text speaks of, without the words for an ID.
func (s *source) things(text string) []string {
	return slices.DeleteFunc(s.reader.Things(text), func(stem string) bool { return isIDWord(stem) || stem == "identifi" || stem == "uniqu" })
}

func (s *source) endsInID(name string) bool {
	for _, w := range slices.Backward(s.reader.Split(name)) {
		if !w.Extra {
			return isIDWord(string(w.Text))
		}
	}
	return false
}

func isIDWord(word string) bool {
	switch word {
	case "id", "ids", "uuid", "guid", "uid", "gid", "sid", "arn", "uri", "uris", "slug", "sha", "key", "number", "identifier":
		return true
	}
	return false
}

// saysID reports whether a description says that its parameter is an ID. One that may as well be a name needs no lookup.
func saysID(description string) bool {
	has := func(word string) bool { return strings.Contains(description, word) }
	return (has("ID") || has("dentifier") || has(" id ")) && !has(" name")
}
