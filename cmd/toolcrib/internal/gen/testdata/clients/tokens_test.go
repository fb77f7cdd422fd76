package proof

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stripe/stripe-go/v84"
	"github.com/tiktoken-go/tokenizer"

	"github.com/toolcrib/toolcrib/catalog"

	books "example.com/proof/books"
	"example.com/proof/gitlabtools"
	"example.com/proof/godotools"
	"example.com/proof/hcloudtools"
	"example.com/proof/healthtools"
	"example.com/proof/slacktools"
	"example.com/proof/sqstools"
	"example.com/proof/stripetools"
)

var o200k = must(tokenizer.Get(tokenizer.O200kBase))

func TestNoToolIsOverTwoThousandTokens(t *testing.T) {
	for client, tools := range map[string][]catalog.Tool{
		"slack": slacktools.ClientTools(nil), "gitlab": gitlabtools.ClientTools(nil), "godo": godotools.ClientTools(nil), "hcloud": hcloudtools.ClientTools(nil),
		"stripe": stripetools.ClientTools(nil), "sqs": sqstools.ClientTools(nil), "grpc": healthtools.HealthClientTools(nil), "sqlc": books.QueriesTools(nil),
	} {
		var sizes []int
		for e := range must(catalog.NewBuilder().AddAll("", tools...).Build()).All() {
			d := e.Definition()
			size := must(o200k.Count(d.Name + " " + d.Description + " " + d.Schema))
			if sizes = append(sizes, size); size > 2000 {
				t.Errorf("%s: %s has %d tokens", client, d.Name, size)
			}
		}
		slices.Sort(sizes)
		t.Logf("%s: %d tools, of %d tokens at the median and %d at most", client, len(sizes), sizes[len(sizes)/2], slices.Max(sizes))
	}
}

// sample returns a file of a client's own tests. With an anchor, it returns the first raw string after that text.
func sample(pkg, file, anchor string) string {
	dir := strings.TrimSpace(string(must(exec.Command("go", "list", "-f", "{{.Dir}}", pkg).Output())))
	text := string(must(os.ReadFile(filepath.Join(dir, file))))
	if anchor == "" {
		return text
	}
	_, text, _ = strings.Cut(text, anchor)
	return strings.SplitN(text, "`", 3)[1]
}

func answer[T, Response any](value T, _ Response, err error) any { return must(value, err) }

// This compares what a model reads with the plain JSON of what the client returns.
func TestResultsAreSmallerThanTheirPlainJSON(t *testing.T) {
	const gitlabPath, hcloudPath = "gitlab.com/gitlab-org/api/client-go", "github.com/hetznercloud/hcloud-go/v2/hcloud"
	m, ctx := newMock(t), t.Context()
	cat := must(catalog.NewBuilder().AddAll("", slices.Concat(slacktools.ClientTools(m.slack()), gitlabtools.ClientTools(m.gitlab()),
		godotools.ClientTools(m.godo()), hcloudtools.ClientTools(m.hcloud()), stripetools.ClientTools(m.stripe()))...).Build())
	var plainTotal, readTotal int
	for _, c := range []struct {
		tool, arguments, reply string
		direct                 func() any
	}{
		{"merge_requests_list_merge_requests", `{}`, sample(gitlabPath, "testdata/get_merge_requests.json", ""),
			func() any { return answer(m.gitlab().MergeRequests.ListMergeRequests(nil)) }},
		{"merge_requests_get_merge_request", `{"pid":1,"mergeRequest":1}`, sample(gitlabPath, "testdata/get_merge_request.json", ""),
			func() any { return answer(m.gitlab().MergeRequests.GetMergeRequest(1, 1, nil)) }},
		{"users_list_users", `{}`, sample(gitlabPath, "testdata/list_users.json", ""),
			func() any { return answer(m.gitlab().Users.ListUsers(nil)) }},
		{"commits_get_commit", `{"pid":1,"sha":"a"}`, sample(gitlabPath, "testdata/get_commit.json", ""),
			func() any { return answer(m.gitlab().Commits.GetCommit(1, "a", nil)) }},
		{"server_get_by_id", `{"id":1}`, `{"server":` + sample(hcloudPath, "schema_test.go", "func TestServerSchema(") + "}",
			func() any { return answer(m.hcloud().Server.GetByID(ctx, 1)) }},
		{"load_balancer_get_by_id", `{"id":1}`, `{"load_balancer":` + sample(hcloudPath, "schema_test.go", "func TestLoadBalancerSchema(") + "}",
			func() any { return answer(m.hcloud().LoadBalancer.GetByID(ctx, 1)) }},
		{"volume_get_by_id", `{"id":1}`, `{"volume":` + sample(hcloudPath, "schema_test.go", "func TestVolumeSchema(") + "}",
			func() any { return answer(m.hcloud().Volume.GetByID(ctx, 1)) }},
		{"databases_get", `{"databaseID":"a"}`, `{"database":` + sample("github.com/digitalocean/godo", "databases_test.go", "var dbJSON") + "}",
			func() any { return answer(m.godo().Databases.Get(ctx, "a")) }},
		{"rename_conversation", `{"channelID":"C1","channelName":"fun"}`, `{"ok":true,"channel":` + sample("github.com/slack-go/slack", "conversation_test.go", "var simpleChannel") + "}",
			func() any { return must(m.slack().RenameConversation("C1", "fun")) }},
		{"v1_invoices_retrieve", `{"id":"in_1"}`, `{"id":"in_1","object":"invoice"}`, // stripe-go has no samples
			func() any {
				return must(m.stripe().V1Invoices.Retrieve(ctx, "in_1", new(stripe.InvoiceRetrieveParams)))
			}},
	} {
		m.expect(exchange{reply: c.reply})
		var plain strings.Builder
		encoder := json.NewEncoder(&plain)
		encoder.SetEscapeHTML(false)
		must(0, encoder.Encode(c.direct()))
		result := callTool(t, cat, c.tool, c.arguments)
		plainTokens, readTokens := must(o200k.Count(plain.String())), must(o200k.Count(result.Text()))
		if result.IsError {
			t.Errorf("%s: %s", c.tool, result.Text())
		}
		t.Logf("%s: %d tokens, of %d (%.2f)", c.tool, readTokens, plainTokens, float64(readTokens)/float64(plainTokens))
		plainTotal, readTotal = plainTotal+plainTokens, readTotal+readTokens
	}
	t.Logf("in all: %d tokens, of %d (%.2f)", readTotal, plainTotal, float64(readTotal)/float64(plainTotal))
	if readTotal >= plainTotal {
		t.Error("nothing is saved")
	}
}
