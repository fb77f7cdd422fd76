package filestore_test

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/natefinch/atomic"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/filestore"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// instant is a model that makes one call for each message of the user's, and costs no time.
type instant struct{}

func (instant) Wire() (binder.Wire, error) { return binder.Wire{Mode: binder.ModeAppend}, nil }

func (instant) Generate(_ context.Context, req *binder.Request) (resp binder.Response, _ error) {
	if req.Turns[len(req.Turns)-1].Role == binder.RoleUser {
		resp.Message.Calls = []binder.Call{{Name: "read"}}
	} else {
		resp.Message.Parts = []catalog.Part{catalog.Text("Done.")}
	}
	return resp, nil
}

// BenchmarkConversation saves whole conversations, in which each turn has a result of 2 KB.
func BenchmarkConversation(b *testing.B) {
	cat, err := catalog.NewBuilder().Add("app", catalog.Func("read", "", func(context.Context, struct{}) (string, error) {
		return strings.Repeat("x", 2000), nil
	})).Build()
	testkit.Check(b, err)
	for _, turns := range []int{10, 100, 400} {
		for _, hook := range []string{"store", "checkpoint"} {
			b.Run(fmt.Sprintf("turns=%d/%s", turns, hook), func(b *testing.B) {
				for b.Loop() {
					path := filepath.Join(b.TempDir(), "chat")
					loop := binder.Loop{Model: instant{}, Tools: binder.Tools{Catalog: cat, All: true}}
					if hook == "store" {
						loop.Store = filestore.New(path)
					} else {
						loop.Checkpoint = func(_ context.Context, s binder.Snapshot) error {
							return atomic.WriteFile(path, bytes.NewReader(s.JSON))
						}
					}
					var conv binder.Conversation
					for range turns {
						_, err := loop.Run(b.Context(), &conv, "Read it.")
						testkit.Check(b, err)
					}
				}
			})
		}
	}
}
