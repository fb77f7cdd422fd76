package transport

import (
	"context"
	"slices"
	"strings"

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
	// pinned has the IDs of the catalog's tools that are always declared, in order.
	pinned []string
	// unmatched has the keys in the options that name none of the tools.
	unmatched []string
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
	functions := functionsOf(tools, opts.Group)
	stay := slices.Concat(staying(functions, tools, opts), strings.Fields(key.alsoStaying))
	ix.unmatched = unmatchedKeys(functions, opts)
	functions = withDistinctIDs(functions)
	if ix.prepared, err = prepareAll(ctx, functions, known); err != nil {
		return nil, err
	}
	builder := catalog.NewBuilder().Tune(opts.Tuning).Tune(tunedByName(functions, opts.Tuning))
	for i, tool := range ix.prepared {
		builder.Include(tool.alone)
		if space, _ := tools.NamespaceOf(functions[i].Name); space != nil {
			builder.Describe(functions[i].group, space.Description)
		}
	}
	if ix.catalog, err = builder.Build(); err != nil {
		return nil, pass{PassTooLarge, err}
	}
	for _, f := range functions {
		if ix.catalog.Named(f.Name) == nil {
			ix.unlisted = append(ix.unlisted, f.Definition)
		}
	}
	ix.pinned = ix.idsOf(stay)
	slices.Sort(ix.pinned)
	ix.pinned = slices.Compact(ix.pinned)
	return ix, ix.addFinder(ctx, opts)
}

// idsOf returns the IDs of the catalog's tools that have these names.
func (ix *index) idsOf(names []string) []string {
	var ids []string
	for _, name := range names {
		if tool := ix.catalog.Named(name); tool != nil {
			ids = append(ids, tool.ID())
		}
	}
	return ids
}

// holdsBack reports whether the function of this name is declared only once it is needed.
func (ix *index) holdsBack(name string) bool {
	tool := ix.catalog.Named(name)
	if tool == nil {
		return false
	}
	_, pinned := slices.BinarySearch(ix.pinned, tool.ID())
	return !pinned
}

// alsoStaying returns the names of the tools that ix holds back, though app needs them declared from the start.
func (ix *index) alsoStaying(app *protocol.AppRequest) string {
	var names []string
	for _, name := range app.Referenced {
		if ix.holdsBack(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}

func isSearchTool(d catalog.Definition) bool { return d.Name == portable.RequestTools }

// addFinder indexes the catalog's words.
//
// A catalog that is too small for discovery to pay, whatever the prompt, never reaches the user's ranker, which may
// be slow or down. Its requests pass through unless the model has searched, and then all its tools are declared.
func (ix *index) addFinder(ctx context.Context, opts *Options) error {
	options := discovery.Options{
		Policy:        binder.Policy{Pinned: ix.pinned},
		MaxPerRequest: opts.MaxPerRequest, MaxTokens: opts.MaxTokens,
		Preload: !opts.NoPreload, PreloadThreshold: opts.PreloadThreshold,
	}
	ix.finder = discovery.New(ix.catalog, options)
	search, err := ix.finder.Open(ctx, binder.Step{First: true})
	if err != nil {
		return err
	}
	if rest, few := search.Direct(); few {
		options.Pinned = slices.Concat(ix.pinned, rest)
		ix.finder = discovery.New(ix.catalog, options)
	} else if opts.Ranker != nil {
		ix.ranking = newRanking(ix.catalog, opts)
	}
	return nil
}
