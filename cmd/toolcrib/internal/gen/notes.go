package gen

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// A Note says why something was left out.
type Note struct {
	Name, Reason string
	// expected says that no user would miss it, as with a String method.
	expected bool
}

// An expectedError is the reason for a [Note] that is expected.
type expectedError struct{ error }

// omit notes an optional field of t that the model is not offered.
func (g *generator) omit(t types.Type, p property, reason error) {
	if len(p.through) > 0 {
		t = pointee(p.through[len(p.through)-1].Type())
	}
	name := display(t) + "." + p.Name()
	if note := (Note{Name: name, Reason: reason.Error()}); !slices.Contains(g.omitted, note) {
		g.omitted = append(g.omitted, note)
	}
}

// maxNamed is how many things a warning names.
const maxNamed = 4

// Warnings tells of what a user can act on: the functions that they may have wanted and that are not
// tools, with one line for each reason, and the records that a model must give whole.
func (f *File) Warnings() []string {
	var reasons, lines []string
	names := map[string][]string{}
	for _, note := range f.Skipped {
		if note.expected {
			continue
		}
		if names[note.Reason] == nil {
			reasons = append(reasons, note.Reason)
		}
		names[note.Reason] = append(names[note.Reason], note.Name)
	}
	for _, reason := range reasons {
		if all := names[reason]; len(all) == 1 {
			lines = append(lines, fmt.Sprintf("%s is not a tool: %s", all[0], reason))
		} else {
			lines = append(lines, fmt.Sprintf("%s are not tools: %s", firstFew(all), reason))
		}
	}
	if len(f.wholeRecords) > 0 {
		lines = append(lines, fmt.Sprintf("A model must give all of %s, since the code does not show which fields are read; name them with --only TYPE.FIELD", firstFew(f.wholeRecords)))
	}
	return lines
}

func firstFew(names []string) string {
	if len(names) <= maxNamed {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNamed], ", "), len(names)-maxNamed)
}
