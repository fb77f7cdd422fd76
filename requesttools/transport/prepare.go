package transport

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/internal/parallel"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// A preparedTool is a function as a catalog's entry. All the lists that have the same function share it.
type preparedTool struct {
	fingerprint string
	// alone is a catalog of this tool. It is empty if no catalog can hold it.
	alone *catalog.Catalog
	// lists counts the cached lists that have it. The cache's lock guards it.
	lists int
}

// prepareAll returns a prepared tool for each function. known returns one that another list has, or nil.
func prepareAll(ctx context.Context, functions []function, known func(fingerprint string) *preparedTool) ([]*preparedTool, error) {
	tools, errs := make([]*preparedTool, len(functions)), make([]error, len(functions))
	parallel.Each(len(functions), func(i int) {
		if ctx.Err() != nil {
			return
		}
		defer catchPanic(&errs[i])
		f := functions[i]
		fingerprint := digest.Of(f.group, f.name, f.Name, f.Description, f.Schema)
		if tools[i] = known(fingerprint); tools[i] == nil {
			tools[i] = &preparedTool{fingerprint: fingerprint}
			tools[i].alone, errs[i] = prepare(f)
		}
	})
	return tools, errors.Join(append(errs, ctx.Err())...)
}

// prepare returns a catalog in which f has the app's name as its wire name. The catalog serves only the search,
// since what is sent is the app's own JSON. It copies its text, which would otherwise keep a whole list in memory.
func prepare(f function) (c *catalog.Catalog, err error) {
	const bareDescriptionBytes = 16 << 10
	group, name, appName, description := strings.Clone(f.group), strings.Clone(f.name), strings.Clone(f.Name), strings.Clone(f.Description)
	bare := strings.Clone(plain.Cut(description, bareDescriptionBytes))
	for _, form := range []struct {
		group string
		tool  catalog.Tool
	}{
		// The app checks the arguments. A schema that is only shown keeps no validator, which is many times its size.
		{group, catalog.Tool{Name: name, Description: description, ShownSchema: json.RawMessage(f.Schema)}},
		// A function whose schema or description is refused can still be found by its name and the start of its description.
		{group, catalog.Tool{Name: name, Description: bare}},
		// A function whose group is refused goes by the app's name alone.
		{"", catalog.Tool{Name: appName, Description: bare}},
	} {
		if c, err = catalog.NewBuilder().ImportNamed(form.group, appName, form.tool).Build(); err != nil || c.Len() > 0 {
			return c, err
		}
	}
	return nil, nil
}

// withDistinctIDs returns functions, in which one whose ID is taken goes by the app's name alone.
func withDistinctIDs(functions []function) []function {
	functions = slices.Clone(functions)
	taken := map[string]bool{}
	for i := range functions {
		f := &functions[i]
		if taken[f.id()] {
			f.group, f.name = "", f.Name
		}
		taken[f.id()] = true
	}
	return functions
}

// tunedByName returns the entries of a tuning that go by the name that the app sends, under their tools' IDs.
func tunedByName(functions []function, tuning catalog.Tuning) catalog.Tuning {
	byName := catalog.Tuning{Tools: map[string]catalog.ToolTuning{}}
	for _, f := range functions {
		if entry, ok := tuning.Tools[f.Name]; ok && f.Name != f.id() {
			byName.Tools[f.id()] = entry
		}
	}
	return byName
}
