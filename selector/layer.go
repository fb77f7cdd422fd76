package selector

import (
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/tokens"
	"github.com/toolcrib/toolcrib/internal/words"
	"github.com/toolcrib/toolcrib/selector/internal/needs"
)

// layer is the tools of one catalog, and what the selector's own rules need to know about them.
type layer struct {
	first      int // the document number of tools[0]
	tools      []*catalog.Entry
	traits     []traits        // one for each tool
	names      directory       // IDs, wire names, original names and given aliases
	groups     directory       // sources and given tags
	members    map[int][]int   // the documents of each source, by the first of them
	verbs      map[string]bool // the stems that descriptions start with
	deprecated []int
}

// traits are what is known about one tool.
type traits struct {
	source   int // the document number of the layer's first tool from the same source
	intent   words.Intent
	tokens   int      // the size of its definition
	examples int      // how many example requests it has
	things   []string // the stems of what its name speaks of
	// stated and learnt are the IDs of the tools that it needs, by a person's word and by tuning.
	stated, learnt []string
	// inferred are the needs that its definition shows. Their suppliers go by their places among the source's members.
	inferred []needs.Need
}

func newLayer(first int, tools []*catalog.Entry) *layer {
	l := &layer{first: first, tools: tools, traits: make([]traits, len(tools)), members: map[int][]int{}, verbs: map[string]bool{}}
	sources := map[string]int{}
	var reader words.Reader
	l.names.docs, l.groups.docs = make(map[string][]int, 2*len(tools)), map[string][]int{}
	for i, tool := range tools {
		doc := first + i
		source, ok := sources[tool.Source()]
		if !ok {
			source, sources[tool.Source()] = doc, doc
		}
		l.members[source] = append(l.members[source], doc)
		hints, generated, description := tool.Hints(), tool.Generated(), tool.Definition().Description
		l.traits[i] = traits{
			source: source, intent: reader.ToolIntent(tool.Name(), description), things: reader.Things(tool.Name()),
			tokens: tokens.Estimate(tool.Definition()), examples: len(hints.Examples) + len(generated.Examples), stated: hints.Needs, learnt: generated.Needs,
		}
		for _, verb := range verbOf(tool, &reader) {
			l.verbs[verb] = true
		}
		if isDeprecated(description) {
			l.deprecated = append(l.deprecated, doc)
		}
		l.names.add(doc, tool.ID(), tool.Name(), tool.Definition().Name)
		l.names.add(doc, hints.Aliases...)
		l.groups.add(doc, tool.Source())
		l.groups.add(doc, hints.Tags...)
	}
	for _, docs := range l.members {
		l.inferNeeds(docs, &reader)
	}
	return l
}

// verbOf returns the stem of the first word of a tool's description, if that could be taken for a thing.
// It says what the tool does, in any language that starts with the verb.
func verbOf(tool *catalog.Entry, reader *words.Reader) []string {
	const maxWordBytes = 32
	description := tool.Definition().Description
	opening, _, _ := strings.Cut(description[:min(len(description), maxWordBytes)], " ")
	return reader.Things(opening)
}

// inferNeeds fills in the inferred needs of one source's tools.
func (l *layer) inferNeeds(docs []int, reader *words.Reader) {
	tools := make([]needs.Tool, len(docs))
	for i, doc := range docs {
		t := &l.traits[doc-l.first]
		tools[i] = needs.Tool{Entry: l.tools[doc-l.first], Intent: t.intent, Things: t.things, Deprecated: inSet(l.deprecated, doc)}
	}
	for i, inferred := range needs.Infer(tools, reader) {
		l.traits[docs[i]-l.first].inferred = inferred
	}
}

// deprecation matches a description which says that the tool itself is deprecated, and not one of its parameters.
var deprecation = lazy.Regexp(`(?i)(?:^|[.!\n])\W*deprecated\b|\(deprecated\)|` +
	`\bthis (?:\w+ )?(?:operation|endpoint|tool|method|function|api|route|call) (?:is|has been|was) (?:now )?deprecated`)

func isDeprecated(description string) bool {
	return (strings.Contains(description, "eprecated") || strings.Contains(description, "EPRECATED")) && deprecation().MatchString(description)
}

// locate returns the layer that has the index's document number doc, and the document's place in it.
func (s *Selector) locate(doc int) (*layer, int) {
	i := len(s.layers) - 1
	for s.layers[i].first > doc {
		i--
	}
	return s.layers[i], doc - s.layers[i].first
}

func (s *Selector) tool(doc int) *catalog.Entry {
	l, i := s.locate(doc)
	return l.tools[i]
}

func (s *Selector) traits(doc int) *traits {
	l, i := s.locate(doc)
	return &l.traits[i]
}

// members returns the documents of a source, in rising order.
func (s *Selector) members(source int) []int {
	l, _ := s.locate(source)
	return l.members[source]
}

// visibleWithID returns the document of the tool that has an ID, if the caller may see it.
func (s *search) visibleWithID(id string) (doc int, ok bool) {
	for _, l := range s.layers {
		for _, doc := range l.names.docsOf(id, &s.key) {
			if s.tool(doc).ID() == id {
				return doc, s.visible(doc)
			}
		}
	}
	return 0, false
}
