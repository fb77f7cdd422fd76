package selector_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
)

func must(tb testing.TB, err error) {
	if err != nil {
		tb.Helper()
		tb.Fatal(err)
	}
}

func idle(context.Context, json.RawMessage) (catalog.Result, error) { return catalog.Result{}, nil }

func index(tb testing.TB, cat *catalog.Catalog, ranker selector.Ranker) *selector.Selector {
	tb.Helper()
	s, err := selector.New(tb.Context(), cat, &selector.Options{Ranker: ranker})
	must(tb, err)
	return s
}
