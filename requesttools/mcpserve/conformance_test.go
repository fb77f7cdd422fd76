package mcpserve_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// scenarios are those of the protocol's suite that are about the features which this server declares.
// The others need prompts, resources, logging, completion, resumed streams, or tools that ask the client for input.
var scenarios = []string{
	"server-initialize", "ping", "tools-list", "tools-call-simple-text", "tools-call-image", "tools-call-audio",
	"tools-call-embedded-resource", "tools-call-mixed-content", "tools-call-error", "tools-call-with-progress",
	"server-sse-multiple-streams", "dns-rebinding-protection",
}

func TestConformance(t *testing.T) {
	npm, node := os.Getenv("TOOLCRIB_NPM"), os.Getenv("TOOLCRIB_NODE22")
	if npm == "" || node == "" {
		t.Skip("set TOOLCRIB_NPM to a folder where the packages of .ci/package.json are installed, and TOOLCRIB_NODE22 to Node.js 22 or later")
	}
	const (
		text     = `{"type":"text","text":"Some text."}`
		image    = `{"type":"image","mimeType":"image/png","data":"AAAA"}`
		audio    = `{"type":"audio","mimeType":"audio/wav","data":"AAAA"}`
		resource = `{"type":"resource","resource":{"uri":"test://note","mimeType":"text/plain","text":"A note."}}`
	)
	withBlocks := func(name, blocks string) catalog.Tool {
		return returning(name, catalog.Result{}.WithMCP(json.RawMessage(`{"content":[`+blocks+`]}`)), nil)
	}
	tools := newShop(
		returning("test_simple_text", catalog.TextResult("Some text."), nil),
		returning("test_error_handling", catalog.Result{}, catalog.Errorf("It failed.")),
		withBlocks("test_image_content", image), withBlocks("test_audio_content", audio),
		withBlocks("test_embedded_resource", resource), withBlocks("test_multiple_content_types", text+","+image+","+resource),
		catalog.Tool{Name: "test_tool_with_progress", Description: "Report progress.", Handler: func(ctx context.Context, _ json.RawMessage) (catalog.Result, error) {
			for _, done := range []float64{0, 50, 100} {
				catalog.ReportProgress(ctx, done, 100, "")
				time.Sleep(50 * time.Millisecond) // The scenario asks for these pauses.
			}
			return catalog.TextResult("Done."), nil
		}},
	)
	url := listen(t, serve(tools, binder.Policy{Pinned: []string{"shop/test_*"}}, nil).Handler(nil))
	suite := filepath.Join(npm, "node_modules", "@modelcontextprotocol", "conformance", "dist", "index.js")
	for _, scenario := range scenarios {
		cmd := exec.CommandContext(t.Context(), node, suite, "server", "--url", url, "--scenario", scenario)
		cmd.Dir = t.TempDir()
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Errorf("%s: %v\n%s", scenario, err, out)
		}
		testkit.Contains(t, string(out), "0 failed, 0 warnings")
	}
}
