package gen_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/gen"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

const (
	githubVariable = "TOOLCRIB_GO_GITHUB"
	githubModule   = "github.com/google/go-github/v93"
	ownModule      = "github.com/toolcrib/toolcrib"
)

// This tries the generator on code that others wrote. It makes a module that
// requires go-github, generates tools there, and runs testdata/github against them.
func TestGoGitHub(t *testing.T) {
	if os.Getenv(githubVariable) == "" {
		t.Skip("set " + githubVariable + "=1 to download go-github and run this test")
	}
	dir := t.TempDir()
	root, err := filepath.Abs("../../../..")
	testkit.Check(t, err)
	testkit.Check(t, os.CopyFS(dir, os.DirFS("testdata/github")))
	for _, name := range []string{"go.mod", "go.sum"} { // so that it builds with our versions
		data, err := os.ReadFile(filepath.Join(root, name))
		testkit.Check(t, err)
		testkit.Check(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	goCommand := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("go %s: %v\n%s", args[0], err, out)
		}
		return strings.TrimSpace(string(out))
	}
	goCommand("mod", "edit", "-module=example.com/proof", "-require="+ownModule+"@v0.0.0", "-replace="+ownModule+"="+root)
	goCommand("get", githubModule+"/github@v93.0.0")

	file := generate(t, gen.Request{
		Dir: dir, Package: githubModule + "/github", Out: "tools_gen.go", All: true,
		Names: []string{"IssuesService", "PullRequestsService", "RepositoriesService"}, ReadOnly: []string{"Get*", "List*"},
	})
	testkit.Check(t, file.Write())
	t.Logf("%d tools; skipped: %v; omitted: %v", file.Tools, file.Skipped, file.Omitted)
	t.Log(goCommand("test", "-v", "-vet=off", ".", "-args", "-source", goCommand("list", "-f", "{{.Dir}}", githubModule+"/github")))
}
