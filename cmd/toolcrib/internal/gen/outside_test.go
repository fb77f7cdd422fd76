package gen_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/gen"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// These tests try the generator on code that others wrote. Each makes a module that requires
// that code, generates tools there, and runs the tests in a folder of testdata against them.

const ownModule = "github.com/toolcrib/toolcrib"

// A scratch is such a module.
type scratch struct {
	t   *testing.T
	dir string
}

func newScratch(t *testing.T, variable, tests string, packages ...string) scratch {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Skip("set " + variable + "=1 to download others' code and run this test")
	}
	s := scratch{t, t.TempDir()}
	root := testkit.Must(filepath.Abs("../../../.."))
	testkit.Check(t, os.CopyFS(s.dir, os.DirFS(tests)))
	for _, name := range []string{"go.mod", "go.sum"} { // so that it builds with our versions
		testkit.Check(t, os.WriteFile(filepath.Join(s.dir, name), testkit.Must(os.ReadFile(filepath.Join(root, name))), 0o600))
	}
	s.run("mod", "edit", "-module=example.com/proof", "-require="+ownModule+"@v0.0.0", "-replace="+ownModule+"="+root)
	s.run(append([]string{"get"}, packages...)...)
	return s
}

// run runs the go command, and returns its standard output.
func (s scratch) run(args ...string) string {
	s.t.Helper()
	var log strings.Builder
	cmd := exec.CommandContext(s.t.Context(), "go", args...)
	cmd.Dir, cmd.Stderr = s.dir, &log
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("go %s: %v\n%s%s", args[0], err, &log, out)
	}
	return strings.TrimSpace(string(out))
}

func (s scratch) generate(request gen.Request) *gen.File {
	s.t.Helper()
	request.Dir, request.All = s.dir, true
	file := generate(s.t, request)
	testkit.Check(s.t, file.Write())
	s.t.Logf("%s: %d tools\n%s", request.Package, file.Tools, strings.Join(file.Warnings(), "\n"))
	return file
}

func TestGoGitHub(t *testing.T) {
	const github = "github.com/google/go-github/v93/github"
	s := newScratch(t, "TOOLCRIB_GO_GITHUB", "testdata/github", github+"@v93.0.0")
	s.generate(gen.Request{
		Package: github, Out: "tools_gen.go", Names: []string{"IssuesService", "PullRequestsService", "RepositoriesService"}, ReadOnly: []string{"Get*", "List*"},
	})
	t.Log(s.run("test", "-v", "-vet=off", ".", "-args", "-source", s.run("list", "-f", "{{.Dir}}", github)))
}

func TestRealClients(t *testing.T) {
	const (
		slack  = "github.com/slack-go/slack"
		gitlab = "gitlab.com/gitlab-org/api/client-go"
		godo   = "github.com/digitalocean/godo"
		hcloud = "github.com/hetznercloud/hcloud-go/v2/hcloud"
		stripe = "github.com/stripe/stripe-go/v84"
		sqs    = "github.com/aws/aws-sdk-go-v2/service/sqs"
		health = "google.golang.org/grpc/health/grpc_health_v1"
	)
	s := newScratch(t, "TOOLCRIB_GO_CLIENTS", "testdata/clients",
		slack+"@v0.36.0", gitlab+"@v1.46.0", godo+"@v1.260.0", hcloud+"@v2.47.0", stripe+"@v84.4.1", sqs+"@v1.55.3", health+"@v1.82.1",
		"github.com/jackc/pgx/v5@v5.14.1", "github.com/tiktoken-go/tokenizer@v0.10.0")

	// sqlc's module holds its own output. It is copied, so that sqlc's dependencies are not needed.
	examples := filepath.Join(gjson.Get(s.run("mod", "download", "-json", "github.com/sqlc-dev/sqlc@v1.30.0"), "Dir").Str, "examples")
	for folder, example := range map[string]string{"sqlite": "authors/sqlite", "authors": "authors/postgresql", "books": "booktest/postgresql"} {
		testkit.Check(t, os.MkdirAll(filepath.Join(s.dir, folder), 0o700))
		for _, name := range []string{"db.go", "models.go", "query.sql.go"} {
			testkit.Check(t, os.WriteFile(filepath.Join(s.dir, folder, name), testkit.Must(os.ReadFile(filepath.Join(examples, example, name))), 0o600))
		}
		s.generate(gen.Request{Package: "./" + folder, Names: []string{"Queries"}, Out: folder + "/tools_gen.go"})
	}
	for folder, request := range map[string]gen.Request{
		"slack":   {Package: slack, Names: []string{"Client"}},
		"gitlab":  {Package: gitlab, Names: []string{"Client.Issues", "Client.MergeRequests", "Client.Users", "Client.Commits"}},
		"godo":    {Package: godo, Names: []string{"Client.Droplets", "Client.Domains", "Client.Databases.Get"}},
		"hcloud":  {Package: hcloud, Names: []string{"Client.Server", "Client.Volume", "Client.LoadBalancer"}, Only: []string{"Certificate.ID"}},
		"stripe":  {Package: stripe, Names: []string{"Client.V1Invoices", "Client.V1Customers", "Client.V1CheckoutSessions"}},
		"invoice": {Package: stripe + "/invoice", Names: []string{"Client.List"}},
		"sqs":     {Package: sqs, Names: []string{"Client"}},
		"health":  {Package: health, Names: []string{"HealthClient"}},
	} {
		request.Out = folder + "tools/tools_gen.go"
		file := s.generate(request)
		if folder == "slack" {
			testkit.Contains(t, file.Warnings(), "Client.PostMessage")
		}
	}
	t.Log(s.run("test", "-v", "-vet=off", "."))
}
