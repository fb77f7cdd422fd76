package wiretest_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/anthropicwire"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/binder/openaiwire"
	"github.com/toolcrib/toolcrib/catalog"
)

// cacheKeepers are the wires and modes that claim to keep the cache.
var cacheKeepers = []target{responses, responses.in(binder.ModeDispatch), chat.in(binder.ModeDispatch), claude, deferred, claude.in(binder.ModeDispatch)}

// TestHostedProvidersReportCacheReads spends money, so it needs TOOLCRIB_HOSTED=1 as well as a key.
func TestHostedProvidersReportCacheReads(t *testing.T) {
	for _, w := range cacheKeepers {
		t.Run(w.String(), func(t *testing.T) {
			keyVar := cmp.Or(map[string]string{"anthropic": "ANTHROPIC_API_KEY"}[w.api], "OPENAI_API_KEY")
			key := os.Getenv(keyVar)
			if os.Getenv("TOOLCRIB_HOSTED") != "1" || key == "" {
				t.Skip("set TOOLCRIB_HOSTED=1 and " + keyVar + " to run this test")
			}
			a := newAgent(t, w)
			switch w.api {
			case "responses":
				a.loop.Model = openaiwire.Responses(openai.DefaultConfig(key), w.model, &openaiwire.ResponsesOptions{Mode: w.mode})
			case "chat":
				a.loop.Model = openaiwire.Chat(openai.DefaultConfig(key), w.model, &openaiwire.ChatOptions{Mode: w.mode})
			default:
				client := anthropic.NewClient(option.WithoutEnvironmentDefaults(), option.WithAPIKey(key), option.WithEnvironmentProduction())
				a.loop.Model = anthropicwire.New(client, w.model, &anthropicwire.Options{Mode: w.mode})
			}
			lifecycle(t, a)
		})
	}
}

// TestLocalProvidersReportCacheReads keeps the hosted test's own code honest.
func TestLocalProvidersReportCacheReads(t *testing.T) { each(t, cacheKeepers, lifecycle) }

// lifecycle adds, removes, re-adds and updates a tool. It asks the model for
// each call, which a local provider plays from a script.
func lifecycle(t *testing.T, a *agent) {
	// Long enough for any model's minimum, and new to the provider.
	a.loop.System = "Do exactly as asked. Ignore the rest of this text. " + rand.Text() + strings.Repeat(" Filler.", 2500)
	var usage []binder.Usage
	a.loop.OnEvent = func(_ context.Context, e binder.Event) {
		if e, ok := e.(binder.UsageEvent); ok {
			usage = append(usage, e.Usage)
		}
	}
	say := func(in binder.Input, text string, replies ...bindertest.Reply) {
		// The padding makes a hit on the system text alone fall short.
		in.Parts = []catalog.Part{catalog.Text(text + " Ignore the rest." + strings.Repeat(" Padding.", 400))}
		a.send(in, replies...)
	}
	use := func(in binder.Input, n int) {
		say(in, fmt.Sprintf("Call the tool a with n=%d.", n), a.use("a", n))
		if want := fmt.Sprintf("a v%d %d", a.versions["a"], n); !slices.Contains(a.ran, want) {
			t.Errorf("calls = %q, want %q", a.ran, want)
		}
	}
	say(message(), `Call the tool load with {"add":"a"}, then say OK.`, load("a"))
	use(message(), 1)
	say(message("-a"), "Say OK.")
	a.reload()
	use(message("+a"), 2)
	if a.mode != binder.ModeDeferred {
		a.update("a")
		use(message(), 3)
	}
	const rounding = 256 // older OpenAI models cache in steps of 128 tokens
	for i := 1; i < len(usage); i++ {
		if usage[i].CacheRead < usage[i-1].Input-rounding {
			t.Errorf("request %d read %d tokens from the cache, and the one before had %d", i+1, usage[i].CacheRead, usage[i-1].Input)
		}
	}
}
