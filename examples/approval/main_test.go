package main

import (
	"strings"
	"testing"
)

func TestPublishesOnlyOnYes(t *testing.T) {
	for answer, want := range map[string]bool{"y\n": true, "n\n": false, "": false} {
		var out strings.Builder
		if err := run(t.Context(), strings.NewReader(answer), &out); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(out.String(), "add release/publish_release") || strings.Contains(out.String(), "Published v1.4.0") != want {
			t.Errorf("answer %q, want published %t:\n%s", answer, want, &out)
		}
	}
}
