package selector

import (
	"maps"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/words"
)

// A glossary adds synonyms to the text of tools, so that every ranker finds a tool by either word.
// It is keyed by the stem of a phrase's first word.
type glossary map[string][]synonym

// A synonym says that a phrase, given as its stems, may also be put as other.
type synonym struct {
	stems []string
	other string
}

func newGlossary(synonyms ...map[string][]string) glossary {
	g, reader := glossary{}, new(words.Reader)
	add := func(phrase, other string) {
		if _, stems := readPhrase(reader, phrase); len(stems) > 0 {
			g[stems[0]] = append(g[stems[0]], synonym{stems, other})
		}
	}
	for _, groups := range synonyms {
		for _, key := range slices.Sorted(maps.Keys(groups)) {
			for _, other := range groups[key] {
				add(key, other)
				add(other, key)
			}
		}
	}
	return g
}

// expand adds synonyms to the fields that say what a tool is, where they count as much as the word that they stand for.
// A name is put again as an alias, so that "create_issue" is also "create ticket".
func (g glossary) expand(d *Document) {
	if len(g) == 0 {
		return
	}
	var reader words.Reader
	for _, field := range []Field{FieldTag, FieldDescription, FieldSourceText, FieldName} {
		var added []string
		for _, text := range d.Text[field] {
			written, stems := readPhrase(&reader, text)
			for i, stem := range stems {
				for _, s := range g[stem] {
					end := min(i+len(s.stems), len(stems))
					switch {
					case !slices.Equal(stems[i:end], s.stems):
					case field == FieldName:
						d.add(FieldAlias, strings.Join(slices.Concat(written[:i], []string{s.other}, written[end:]), " "))
					case !slices.Contains(added, s.other):
						added = append(added, s.other)
					}
				}
			}
		}
		d.add(field, added...)
	}
}

// readPhrase returns the words of a text, and their stems.
func readPhrase(reader *words.Reader, text string) (written, stems []string) {
	for _, w := range reader.Split(text) {
		if !w.Extra {
			written, stems = append(written, string(w.Text)), append(stems, reader.Stem(w.Text))
		}
	}
	return written, stems
}
