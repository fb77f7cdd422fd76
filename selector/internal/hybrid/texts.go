package hybrid

import (
	"strings"
	"unicode"

	"github.com/toolcrib/toolcrib/internal/words"
	"github.com/toolcrib/toolcrib/selector"
)

const (
	// maxTokens is a pessimistic bound on a text's tokens. Small models take 512, and their servers refuse more.
	maxTokens = 300
	// maxExamples is how many of a tool's example requests are embedded.
	maxExamples = 20
)

// textsOf returns what is embedded for a tool: its summary, and then its example requests.
func (r *ranker) textsOf(doc *selector.Document, splitter *words.Splitter) []string {
	spaced := func(field selector.Field) string { return splitter.Spaced(strings.Join(doc.Text[field], ", ")) }
	summary := strings.TrimSpace(spaced(selector.FieldName)+" "+spaced(selector.FieldAlias)) + ": " + strings.Join(doc.Text[selector.FieldDescription], " ")
	if tags := spaced(selector.FieldTag); tags != "" {
		summary = tags + ". " + summary
	}
	if parameters := spaced(selector.FieldParameter); parameters != "" {
		summary += " (" + parameters + ")"
	}
	texts := []string{r.ToolPrefix + shorten(summary)}
	examples := doc.Text[selector.FieldExample]
	for _, example := range examples[:min(len(examples), maxExamples)] {
		texts = append(texts, r.QueryPrefix+shorten(example))
	}
	return texts
}

// shorten cuts text to about maxTokens. It counts a third of a token for a plain letter, three for a Korean
// syllable, which some models spell out, and one for any other character.
func shorten(text string) string {
	thirds := 0
	for i, r := range text {
		switch {
		case r == ' ', 'a' <= r && r <= 'z':
			thirds++
		case unicode.Is(unicode.Hangul, r):
			thirds += 9
		default:
			thirds += 3
		}
		if thirds > 3*maxTokens {
			text = text[:i]
			break
		}
	}
	return strings.ToValidUTF8(text, " ")
}
