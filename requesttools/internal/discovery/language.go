package discovery

import (
	"slices"

	"github.com/toolcrib/toolcrib/internal/words"
	"github.com/toolcrib/toolcrib/selector"
)

// languageAdvice tells the model to ask in the tools' own language, if that may be why a search has found nothing.
// Otherwise it is empty.
func (s *Search) languageAdvice(operation string, result selector.Result) string {
	var reader words.Reader
	asked := reader.Things(operation)
	// A ranker that goes by meaning binds something even for words that it cannot read.
	found := slices.ContainsFunc(result.Matches, func(m selector.Match) bool {
		shown := m.Tool.Definition()
		return m.Bound && (m.Confident || words.Shared(asked, reader.Things(shown.Name+" "+shown.Description)) > 0)
	})
	if found || len(asked) == 0 || result.GroupSize > 0 {
		return ""
	}
	switch descriptions := s.someDescriptions(); {
	case !reader.AreEnglish(descriptions):
		return textAskLike(descriptions[0])
	case len(descriptions) > 0 && !reader.IsEnglish(operation):
		return textAskInEnglish
	}
	return ""
}

// someDescriptions returns those of visible tools from all over the catalog.
func (s *Search) someDescriptions() (sample []string) {
	var all []string
	for tool := range s.offer.Catalog.All() {
		if description := tool.Definition().Description; description != "" && s.offer.Visible.Allows(tool) {
			all = append(all, description)
		}
	}
	for run := range slices.Chunk(all, 1+len(all)/words.MaxSampled) {
		sample = append(sample, run[0])
	}
	return sample
}
