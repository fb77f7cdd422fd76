package loop_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/anthropicwire"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/binder/openaiwire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testagent"
	"github.com/toolcrib/toolcrib/internal/testkit/testserver"
)

// hostileServer has a small context, and refuses the tool "bad" and every image that "shoot" takes.
// Its model thinks, and takes random steps.
func hostileServer(r *rig, t *testing.T) *bindertest.Server {
	rng := rand.New(rand.NewPCG(1, 2))
	spoilt := catalog.Image("image/png", slices.Concat(png.Data, []byte("spoilt")))
	r.Stock(r.Tool("a"), r.Tool("b"), r.Tool("bad"),
		toolFunc("logs", func(context.Context) (string, error) { return strings.Repeat("line ", 600), nil }),
		catalog.Func("shoot", "", func(context.Context, struct{}) (catalog.Part, error) { return spoilt, nil }))
	r.Pin("logs", "shoot")
	steps := []bindertest.Reply{
		say("ok"), say("ok"), say("ok"), useAll("logs"), useAll("logs", "logs", "logs"), useAll("shoot", "logs"),
		load("a", "bad"), load("b"), use("load", `{"unbind":["a","b"]}`),
	}
	return testserver.Start(t, func(bindertest.Prompt) bindertest.Reply {
		reply := steps[rng.IntN(len(steps))]
		reply.Calls = slices.Clone(reply.Calls)
		return thinking(reply)
	}, &bindertest.ServerOptions{
		ContextWindow: 3000,
		RefuseTool:    func(tool bindertest.Tool) bool { return tool.Name == "bad" },
		RefuseImage:   func(image []byte) bool { return bytes.HasSuffix(image, []byte("spoilt")) },
	})
}

// leftOut sums the recovery events.
func (r *rig) leftOut() (sum binder.RecoveryEvent) {
	for _, e := range r.Recoveries() {
		sum.Tools, sum.Results = append(sum.Tools, e.Tools...), append(sum.Results, e.Results...)
		sum.Images, sum.Messages = sum.Images+e.Images, sum.Messages+e.Messages
	}
	return sum
}

func TestAConversationNeverGetsStuckOnAStrictProvider(t *testing.T) {
	claude := func(server *bindertest.Server, model string) binder.Model {
		return anthropicwire.New(anthropic.NewClient(option.WithoutEnvironmentDefaults(), option.WithAPIKey("none"), option.WithBaseURL(server.URL)), model, nil)
	}
	for name, connect := range map[string]func(*bindertest.Server) binder.Model{
		"responses":         positional,
		"claude positional": func(s *bindertest.Server) binder.Model { return claude(s, "claude-opus-5-5") },
		"claude deferred":   func(s *bindertest.Server) binder.Model { return claude(s, "claude-sonnet-4-5") },
		"chat":              func(s *bindertest.Server) binder.Model { return openaiwire.Chat(configFor(s), "gpt-4.1", nil) },
		"chat allowed": func(s *bindertest.Server) binder.Model {
			return openaiwire.Chat(configFor(s), "gpt-4.1", &openaiwire.ChatOptions{Mode: binder.ModeAllowed})
		},
	} {
		t.Run(name, func(t *testing.T) {
			var db testagent.Store
			r := newRig(t)
			r.Model, r.Store = connect(hostileServer(r, t)), &db
			for i := range 20 {
				r.Tell(fmt.Sprint(i, strings.Repeat(" word", 100)))
				r.Conv = db.Load(t)
			}
			sum := r.leftOut()
			testkit.Equal(t, sum.Tools, ids("bad", "bad"))
			testkit.Equal(t, []bool{sum.Images > 0, len(sum.Results) > 0, sum.Messages > 0}, []bool{true, true, true})
		})
	}
}

func TestAnOwnLoopOnAStrictProviderRecovers(t *testing.T) {
	a := &app{rig: newRig(t), chat: true}
	a.server = hostileServer(a.rig, t)
	a.Model = openaiwire.Chat(configFor(a.server), "local", nil)
	for i := range 25 {
		a.write(fmt.Sprint("message ", i))
		err := a.request(t.Context())
		for tries := 0; tries < 10 && a.State.Recover(openaiwire.Failure(err)); tries++ {
			err = a.request(t.Context())
		}
		testkit.Equal(t, err, nil)
		testkit.Equal(t, a.execute(), nil)
		a.saved = testagent.RoundTrip(t, a.saved)
	}
	sum := a.leftOut()
	testkit.Equal(t, sum.Tools, ids("bad", "bad"))
	testkit.Equal(t, []bool{sum.Images > 0, len(sum.Results) > 0}, []bool{true, true})
}
