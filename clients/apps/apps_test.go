package apps

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func TestApps(t *testing.T) {
	if os.Getenv(appsVariable) == "" {
		t.Skip("set " + appsVariable + " to run this test")
	}
	for _, a := range slices.Concat(agents, frameworks) {
		t.Run(a.name, func(t *testing.T) {
			without := 0
			for _, d := range append([]door{direct}, a.doors...) {
				t.Run(string(d), func(t *testing.T) {
					requests, bytes := newRun(t, a, d).prove(turns[:*numTurns])
					if t.Logf("%d requests, %d KB", requests, bytes/1000); d == direct {
						without = bytes
					} else if without > 0 {
						t.Logf("%d%% of the bytes without toolcrib", 100*bytes/without)
						testkit.Equal(t, a.defers || bytes < without, true, "bytes are saved")
					}
				})
			}
		})
	}
}

// prove holds the conversation, and checks what the app did and what the provider saw.
func (r *run) prove(turns []turn) (requests, bytes int) {
	var prompts, allowed []string
	for _, t := range turns {
		if prompts = append(prompts, t.prompt); t.tool != "" && t.tool != deniedTool {
			allowed = append(allowed, t.tool)
		}
	}
	r.converse(r, prompts)
	testkit.Equal(r, string(testkit.Must(os.ReadFile(r.notes()))), "The colour is blue.\n", "the file")
	testkit.Equal(r, strings.Fields(string(testkit.Must(os.ReadFile(r.callLog())))), allowed, "the server's tools that ran")

	var previous *bindertest.Exchange
	triedDenied := false
	for _, e := range r.provider.Exchanges() {
		testkit.Equal(r, e.Rejection, "", "the provider's objection")
		number, calls := progress(e.Prompt)
		if number < 0 || len(e.Prompt.Tools) == 0 || e.Usage.Input == 0 {
			continue // The app wants a title or a count.
		}
		for _, call := range calls {
			triedDenied = triedDenied || strings.Contains(call.Name+call.Arguments, deniedTool)
			if number == 0 && strings.HasSuffix(call.Name, "request_tools") {
				r.Error("the model had to search in order to edit a file")
			}
		}
		if passes := r.door == direct || r.door == proxy && r.defers; previous != nil && !passes {
			r.checkCache(*previous, e)
		}
		previous, requests, bytes = &e, requests+1, bytes+len(e.Body)
	}
	testkit.Equal(r, triedDenied, true, "the model has tried the denied tool")
	return requests, bytes
}

// checkCache fails if toolcrib has cost a request the cache of the one before. Only a new tool may, where the protocol
// has no way to add one.
func (r *run) checkCache(before, e bindertest.Exchange) {
	newTools := !slices.Equal(before.Prompt.ToolNames(), e.Prompt.ToolNames())
	if newTools && r.door == proxy && !r.keepsPrefix {
		return
	}
	cached := before.Usage.Input
	if before.Usage.CacheWrite > 0 {
		cached = before.Usage.CacheRead + before.Usage.CacheWrite // The app's last marker may come before the end.
	}
	if e.Usage.CacheRead < cached {
		r.Errorf("a request read %d tokens from the cache, and the one before had left %d there", e.Usage.CacheRead, cached)
	}
}
