package gen

import (
	"cmp"
	"go/types"
	"strings"
	"unicode"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// linkLine matches a line that only points to a web page, which a model cannot follow.
var linkLine = lazy.Regexp(`(?m)^([\w ]+: *|See )?https?://\S+$`)

// description returns an object's comment as one line of text.
func (c *comments) description(object types.Object) string {
	return strings.Join(strings.Fields(linkLine().ReplaceAllString(c.doc(object).Text(), "")), " ")
}

// maxDescriptionBytes leaves most of a tool's tokens to its schema.
const maxDescriptionBytes = 1200

// toolDescription is the function's comment without the Go name that it starts with, which is not the
// tool's. code is the function that runs. If neither has a comment, the name itself has to do.
func (c *comments) toolDescription(from *candidate, code *types.Func) string {
	function := from.function
	text := cmp.Or(c.description(function), c.description(code))
	if c.description(function) == "" {
		function = code
	}
	var kept string
	for sentence := range strings.SplitAfterSeq(text, ". ") {
		if len(kept)+len(sentence) > maxDescriptionBytes {
			kept = cmp.Or(kept, plain.Short(sentence, maxDescriptionBytes))
			break
		}
		if kept == "" || from.twin == nil || !strings.Contains(sentence, from.twin.Name()) {
			kept += sentence
		}
	}
	if text = strings.TrimSpace(kept); text == "" {
		return capitalize(strings.ToLower(strings.Join(words(from.function.Name()), " "))) + "."
	}
	// "FindAll is like Find" tells a model nothing unless it hears what Find does.
	if other := mentioned(function, firstSentence(text)); other != nil && other != from.twin && c.description(other) != "" {
		text = addSentence(text, plain.Short(firstSentence(c.description(other)), maxDescriptionBytes/2))
	}
	rest, named := strings.CutPrefix(text, function.Name()+" ")
	verb, _, _ := strings.Cut(rest, " ")
	if named && verb != "is" && strings.HasSuffix(verb, "s") && unicode.IsLower(rune(verb[0])) {
		return capitalize(rest)
	}
	return text
}

func firstSentence(text string) string {
	if first, _, more := strings.Cut(text, ". "); more {
		return first + "."
	}
	return text
}

// mentioned returns another method of the same type, or function of the same package, that a sentence names.
func mentioned(function *types.Func, sentence string) *types.Func {
	for _, word := range strings.Fields(sentence)[1:] {
		name := strings.Trim(word, "[].,;:()")
		object := function.Pkg().Scope().Lookup(name)
		if receiver := function.Signature().Recv(); receiver != nil {
			object, _, _ = types.LookupFieldOrMethod(receiver.Type(), true, function.Pkg(), name)
		}
		if other, ok := object.(*types.Func); ok && other != function && other.Exported() {
			return other
		}
	}
	return nil
}
