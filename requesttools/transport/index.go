package transport

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/match"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/requesttools/internal/discovery"
	"github.com/toolcrib/toolcrib/selector"
)

// An index is all that is worked out once for a list of tools. It is safe for concurrent use, so requests share it.
type index struct {
	tools *protocol.AppTools
	// hasDiscovery says that the list has a request_tools that works, as when it comes from a Loop or another transport.
	// Such a list gets no catalog or finder.
	hasDiscovery bool

	prepared []*preparedTool
	catalog  *catalog.Catalog
	// unlisted are the functions that a catalog cannot hold, such as one with a reserved name. They are always declared.
	unlisted []catalog.Definition
	// finder searches by words, which needs nothing that can be down.
	finder *discovery.Finder
	// ranking indexes the catalog with the user's ranker. It is nil if there is none, or no need of one.
	ranking *task[*selector.Selector]
	memo    memo
}

// newIndex reads a list of tools, and indexes its words. known returns a tool that another list has, or nil.
func newIndex(ctx context.Context, key listKey, opts *Options, known func(fingerprint string) *preparedTool) (*index, error) {
	tools, err := key.api.readTools(key.json)
	if err != nil {
		return nil, pass{PassUnreadable, err}
	}
	ix := &index{tools: tools, hasDiscovery: hasWorkingSearch(tools)}
	if ix.hasDiscovery {
		return ix, nil
	}
	functions := grouped(slices.DeleteFunc(slices.Clone(tools.Functions), isSearchTool), opts.Group)
	if ix.prepared, err = prepareAll(ctx, functions, known); err != nil {
		return nil, err
	}
	builder := catalog.NewBuilder().Tune(opts.Tuning)
	for _, tool := range ix.prepared {
		builder.Include(tool.alone)
	}
	if ix.catalog, err = builder.Build(); err != nil {
		return nil, pass{PassTooLarge, err}
	}
	for _, f := range functions {
		if ix.catalog.Named(f.Name) == nil {
			ix.unlisted = append(ix.unlisted, f.Definition)
		}
	}
	return ix, ix.addFinder(ctx, pinnedIDs(ix.catalog, slices.Concat(opts.Pinned, tools.Required)), opts)
}

func isSearchTool(d catalog.Definition) bool { return d.Name == portable.RequestTools }

// addFinder indexes the catalog's words.
//
// A catalog that is too small for discovery to pay, whatever the prompt, never reaches the user's ranker, which may
// be slow or down. Its requests pass through unless the model has searched, and then all its tools are declared.
func (ix *index) addFinder(ctx context.Context, pinned []string, opts *Options) error {
	options := discovery.Options{
		Policy:        binder.Policy{Pinned: pinned},
		MaxPerRequest: opts.MaxPerRequest, MaxTokens: opts.MaxTokens,
		Preload: !opts.NoPreload, PreloadThreshold: opts.PreloadThreshold,
	}
	ix.finder = discovery.New(ix.catalog, options)
	search, err := ix.finder.Open(ctx, binder.Step{First: true})
	if err != nil {
		return err
	}
	if rest, few := search.Direct(); few {
		options.Pinned = slices.Concat(pinned, rest)
		ix.finder = discovery.New(ix.catalog, options)
	} else if opts.Ranker != nil {
		ix.ranking = newRanking(ix.catalog, opts)
	}
	return nil
}

// groupOf is the default of [Options.Group].
func groupOf(appName string) (group, name string) {
	for _, form := range []string{strings.TrimPrefix(appName, "mcp__"), appName} {
		if group, name, _ = strings.Cut(form, "__"); group != "" && name != "" {
			return group, name
		}
	}
	return "", appName
}

// pinnedIDs returns the IDs of the tools that match a key. A key may match none, since each request has its own tools.
func pinnedIDs(c *catalog.Catalog, keys []string) []string {
	var ids []string
	for tool := range c.All() {
		if slices.ContainsFunc(keys, func(key string) bool { return match.Match(tool.Definition().Name, key) || match.Match(tool.ID(), key) }) {
			ids = append(ids, tool.ID())
		}
	}
	return ids
}
