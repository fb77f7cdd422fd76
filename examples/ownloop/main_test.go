package main

import (
	"strings"
	"testing"
)

func TestBothLoopsDiscoverAndCallTheTool(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	if n := strings.Count(out.String(), "Order 1042 left the depot"); n != 2 {
		t.Errorf("got %d answers, want 2:\n%s", n, &out)
	}
}
