package requesttools_test

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools"
)

// rote searches for the user's words, calls the tool of that name, and repeats its result.
type rote struct{}

func (rote) Wire() (binder.Wire, error) {
	return binder.Wire{API: "rote", Mode: binder.ModePositional}, nil
}

func (rote) Generate(_ context.Context, req *binder.Request) (binder.Response, error) {
	name, last := req.Turns[0].Text(), req.Turns[len(req.Turns)-1]
	var m binder.Message
	switch {
	case len(req.Turns) == 1:
		m.Calls = []binder.Call{{Name: "request_tools", Arguments: search(name).Calls[0].Arguments}}
	case len(last.Added) > 0:
		m.Calls = []binder.Call{{Name: last.Added[0].Name}}
	default:
		m.Parts = last.Results[0].Parts
	}
	return binder.Response{Message: m}, nil
}

func heap() int64 {
	runtime.GC()
	runtime.GC() // pools empty on the second
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestAThousandConversationsWhileTheCatalogIsReplaced(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	const conversations = 1000
	type caller struct{}
	b := catalog.NewBuilder()
	for i := range conversations {
		b.Add("desk", catalog.Func(fmt.Sprint("drawer_", i), "Open a drawer.", func(ctx context.Context, _ struct{}) (string, error) {
			return fmt.Sprint(i, " for ", ctx.Value(caller{})), nil
		}))
	}
	base := build(t, b)
	live := catalog.NewLive(base)
	loop := binder.Loop{Model: rote{}, Tools: requesttools.New(live, &requesttools.Options{MaxPerRequest: 1})}

	wave := func() {
		var replacing, talking sync.WaitGroup
		ctx, stop := context.WithCancel(t.Context())
		replacing.Go(func() {
			for i := 0; ctx.Err() == nil; i++ {
				c, _ := catalog.NewBuilder().Include(base).Add("desk", tool(fmt.Sprint("passing_", i), "Come and go.")).Build()
				live.Replace(c)
			}
		})
		for i := range conversations {
			talking.Go(func() {
				var conv binder.Conversation
				reply, err := loop.Run(context.WithValue(ctx, caller{}, i), &conv, fmt.Sprint("drawer_", i))
				var tools []string
				for _, m := range conv.Messages() {
					for _, c := range m.Changes {
						tools = append(tools, c.Definition.Name)
					}
				}
				if err != nil || reply.Text != fmt.Sprint(i, " for ", i) || !slices.Equal(tools, []string{"request_tools", fmt.Sprint("drawer_", i)}) {
					t.Errorf("conversation %d: %q, %v, with %v", i, reply.Text, err, tools)
				}
			})
		}
		talking.Wait()
		stop()
		replacing.Wait()
	}
	wave() // compiles each tool's validator
	before := heap()
	for range 3 {
		wave()
	}
	if grown := heap() - before; grown > 2<<20 {
		t.Errorf("3,000 finished conversations left %d bytes behind", grown)
	}
	runtime.KeepAlive(loop)
}

func TestAnIdleConversationDoesNotGrowWithTheCatalog(t *testing.T) {
	size := func(n int) int {
		c := newChat(t, padded(office(), n), nil)
		testkit.Equal(t, c.try("go", bindertest.Replies(search("run_query"), done)), nil)
		saved, err := json.Marshal(c.conv)
		testkit.Equal(t, err, nil)
		return len(saved)
	}
	if small, large := size(500), size(5000); large > small+10 {
		t.Errorf("%d bytes with 500 tools, and %d with 5,000", small, large)
	}
}
