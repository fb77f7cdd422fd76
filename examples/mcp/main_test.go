package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestOnlyTheDestructiveToolAsksForApproval(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	const want = `MCP server "notes" is ready with 2 tools
notes/read_note returned "shopping: buy milk"
approving notes/delete_note
notes/delete_note returned "deleted shopping"
It said to buy milk. I have deleted it.
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Errorf("output (-want +got):\n%s", diff)
	}
}
