package transport

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/match"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/requesttools/internal/discovery"
)

// maxSmallCatalog is the most tools, pins apart, for which it is worth asking whether discovery can ever pay.
const maxSmallCatalog = 100

// An index is all that is worked out once for a list of tools. It does not change, so requests share it.
type index struct {
	tools   *protocol.AppTools
	catalog *catalog.Catalog
	finder  *discovery.Finder
	// unlisted are the functions that a catalog cannot hold, such as one with a reserved name. They are always declared.
	unlisted []catalog.Definition
	// hasDiscovery says that the list has a request_tools that works, as when it comes from a Loop or another transport.
	// Such a list gets no catalog or finder.
	hasDiscovery bool
	// memo has what searches have found, under this index's number.
	memo   memo
	number uint64
}

// newIndex reads and indexes a list of tools, and returns only when the ranker has finished.
func newIndex(api *api, list string, opts *Options) (*index, error) {
	tools, err := api.readTools(list)
	if err != nil {
		return nil, pass{PassUnreadable, err}
	}
	ix := &index{tools: tools, hasDiscovery: slices.Contains(tools.OtherNames, portable.RequestTools)}
	var functions []catalog.Definition
	for _, d := range tools.Functions {
		if d.Name != portable.RequestTools {
			functions = append(functions, d)
		} else if isWorkingSearch(d) {
			ix.hasDiscovery = true
		}
	}
	if ix.hasDiscovery {
		return ix, nil
	}
	if ix.catalog, ix.unlisted, err = catalogOf(functions, opts); err != nil {
		return nil, pass{PassTooLarge, err}
	}
	ix.finder = newFinder(ix.catalog, opts)
	if err := ix.finder.Wait(context.Background()); err != nil {
		return nil, fmt.Errorf("transport: %w", err)
	}
	return ix, nil
}

// newFinder starts to index a catalog.
//
// A catalog that is too small for discovery to pay, whatever the prompt, never reaches the user's ranker, which may
// be slow or down. Its requests pass through unless the model has searched, and then all its tools are declared.
func newFinder(c *catalog.Catalog, opts *Options) *discovery.Finder {
	options := discovery.Options{
		Policy:        binder.Policy{Pinned: pinnedIDs(c, opts.Pinned)},
		MaxPerRequest: opts.MaxPerRequest, MaxTokens: opts.MaxTokens,
		Preload: !opts.NoPreload, PreloadThreshold: opts.PreloadThreshold,
	}
	if c.Len()-len(options.Pinned) <= maxSmallCatalog {
		// If this fails, so does the finder that is returned, and that one reports it.
		if search, err := discovery.New(c, options).Open(context.Background(), binder.Step{First: true}); err == nil {
			if rest, few := search.Direct(); few {
				options.Pinned = slices.Concat(options.Pinned, rest)
				return discovery.New(c, options)
			}
		}
	}
	options.Ranker = opts.Ranker
	return discovery.New(c, options)
}

// catalogOf returns a catalog in which each function has the app's name as its wire name, and the functions that
// it cannot hold. The catalog serves only the search, since what is sent is the app's own JSON.
func catalogOf(functions []catalog.Definition, opts *Options) (c *catalog.Catalog, rest []catalog.Definition, err error) {
	whole := func(d catalog.Definition) (string, catalog.Tool) {
		group, name := opts.Group(d.Name)
		return group, catalog.Tool{Name: name, Description: d.Description, Schema: json.RawMessage(d.Schema)}
	}
	// A function whose schema or description is refused can still be found by its name and the start of its description.
	bare := func(d catalog.Definition) (string, catalog.Tool) {
		const descriptionBytes = 16 << 10
		group, name := opts.Group(d.Name)
		return group, catalog.Tool{Name: name, Description: plain.Cut(d.Description, descriptionBytes)}
	}
	// A function whose group is refused, or whose ID is taken, goes by the app's name alone.
	ungrouped := func(d catalog.Definition) (string, catalog.Tool) {
		_, tool := bare(d)
		tool.Name = d.Name
		return "", tool
	}

	rest = slices.Clone(functions)
	slices.SortFunc(rest, func(a, b catalog.Definition) int { return strings.Compare(a.Name, b.Name) })
	for _, form := range []func(catalog.Definition) (string, catalog.Tool){whole, bare, ungrouped} {
		builder := catalog.NewBuilder().Tune(opts.Tuning)
		for _, d := range rest {
			if group, tool := form(d); c.Lookup(strings.TrimPrefix(group+"/"+tool.Name, "/")) == nil {
				builder.ImportNamed(group, d.Name, tool)
			}
		}
		added, err := builder.Build()
		if err == nil {
			c, err = catalog.NewBuilder().Include(c).Include(added).Build()
		}
		if err != nil {
			return nil, nil, err
		}
		if rest = slices.DeleteFunc(rest, func(d catalog.Definition) bool { return c.Named(d.Name) != nil }); len(rest) == 0 {
			break
		}
	}
	return c, rest, nil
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
