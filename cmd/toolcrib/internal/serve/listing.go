package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/lazy"
)

// maxNameWords is how many words of the tools' names request_tools is listed with.
const maxNameWords = 30

// A listing is request_tools as it was first listed.
type listing struct {
	tool *catalog.Entry
	// sources are the names that the catalog had, in the time after start.
	sources []string
	start   *start
}

// asListed returns request_tools as it was first listed, although servers have said more of themselves since. A change
// would cost the client its whole prompt cache, so only an edit that adds or removes a source makes one.
func (t *Tools) asListed(offer binder.Offer) (*catalog.Entry, error) {
	now := &listing{start: t.start.Load()}
	for _, source := range offer.Catalog.Sources(nil) {
		now.sources = append(now.sources, source.Name)
	}
	if old := t.shown.Load(); old == nil || old.start != now.start && !slices.Equal(old.sources, now.sources) {
		var err error
		if now.tool, err = withNameWords(offer.Fixed[0], offer.Catalog); err != nil {
			return nil, err
		}
		t.shown.CompareAndSwap(old, now)
	}
	return t.shown.Load().tool, nil
}

var nameWord = lazy.Regexp(`[A-Za-z][a-z]{2,19}`)

// withNameWords adds the commonest words of a catalog's names to the description of request_tools. An app that holds
// MCP tools back behind a search of its own then finds it by what the user asks for. The result is only for listing.
func withNameWords(search *catalog.Entry, cat *catalog.Catalog) (*catalog.Entry, error) {
	counts := map[string]int{}
	for tool := range cat.All() {
		for _, word := range nameWord().FindAllString(strings.TrimPrefix(tool.ID(), tool.Source()), -1) {
			counts[strings.ToLower(word)]++
		}
	}
	words := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	if len(words) == 0 {
		return search, nil
	}
	d := search.Definition()
	description := d.Description + " Words in their names: " + strings.Join(words[:min(len(words), maxNameWords)], " ") + "."
	listed, err := catalog.NewBuilder().Add(search.Source(), catalog.Tool{
		Name: d.Name, Description: description, Schema: json.RawMessage(d.Schema), ReadOnly: true,
		Handler: func(context.Context, json.RawMessage) (catalog.Result, error) {
			return catalog.Result{}, binder.ErrNotInCall
		},
	}).Build()
	return listed.Lookup(search.ID()), err
}
