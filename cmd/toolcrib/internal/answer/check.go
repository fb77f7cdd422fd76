package answer

import (
	"context"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/tokens"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/tune"
)

// Findings are the answer of "toolcrib check".
type Findings struct {
	*tune.Findings
	// Discovery is the cost of request_tools, and Searched that plus a full set of average matches.
	Discovery int       `json:"estimated_discovery_tokens"`
	Searched  int       `json:"estimated_tokens_after_search"`
	Skipped   []Skipped `json:"skipped"`
}

// Skipped is a tool that was left out of the catalog.
type Skipped struct {
	Tool  string `json:"tool"`
	Error string `json:"error"`
}

// Check is [tune.Check], with the cost of discovery and the tools that were left out.
func Check(ctx context.Context, sel *selector.Selector, progress func(done, total int)) (*Findings, error) {
	found, err := tune.Check(ctx, sel, &tune.Options{Progress: progress})
	if err != nil {
		return nil, err
	}
	all := &Findings{Findings: found, Skipped: []Skipped{}}
	if all.Discovery, err = DiscoveryTokens(ctx, sel.Catalog()); err != nil {
		return nil, err
	}
	all.Searched = all.Discovery + min(found.Tools, selector.DefaultLimit)*found.Tokens/found.Tools
	for _, p := range sel.Catalog().Skipped() {
		all.Skipped = append(all.Skipped, Skipped{p.ToolID, p.Err.Error()})
	}
	return all, nil
}

// DiscoveryTokens estimates the definitions that open a conversation with this catalog.
func DiscoveryTokens(ctx context.Context, cat *catalog.Catalog) (sum int, err error) {
	offer, err := requesttools.New(cat, nil).Offer(ctx, binder.Step{Preparing: true, First: true})
	for _, tool := range offer.Fixed {
		sum += tokens.Estimate(tool.Definition())
	}
	return sum, err
}
