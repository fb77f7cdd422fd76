package integration_test

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/testkit"
)

const module = "github.com/toolcrib/toolcrib/"

var heavy = []string{"go-openai", "anthropic-sdk-go", "modelcontextprotocol", "blevesearch/bleve", "tiktoken", "alecthomas/kong",
	"google.golang.org/genai", "kin-openapi", "opentelemetry", "golang.org/x/tools"}

func TestImportsRunOneWayAndTheCoreLinksNothingHeavy(t *testing.T) {
	for pkg, banned := range map[string][]string{
		"catalog":                {module + "selector", module + "binder", module + "requesttools"},
		"selector":               {module + "binder", module + "requesttools"},
		"selector/tune":          {module + "binder", module + "requesttools"},
		"binder":                 {module + "selector", module + "requesttools"},
		"requesttools":           {module + "selector/internal/encoder", module + "internal/protocol"},
		"requesttools/transport": nil,
		"selector/localrank":     {module + "binder"},
	} {
		deps, err := exec.CommandContext(t.Context(), "go", "list", "-deps", module+pkg).Output()
		if err != nil || !strings.Contains(string(deps), module+pkg) {
			t.Fatalf("listing %s: %v", pkg, err)
		}
		for _, name := range append(banned, heavy...) {
			if strings.Contains(string(deps), name) {
				t.Errorf("%s links %s", pkg, name)
			}
		}
	}
}

// A user's go mod tidy downloads what the tests of each imported package import.
func TestTheCoresTestsImportNothingHeavy(t *testing.T) {
	list := func(args ...string) []string {
		out, err := exec.CommandContext(t.Context(), "go", append([]string{"list", "-deps"}, args...)...).Output()
		testkit.Check(t, err)
		return strings.Fields(string(out))
	}
	core := list(module+"catalog", module+"selector", module+"binder", module+"requesttools")
	core = slices.DeleteFunc(core, func(pkg string) bool { return !strings.HasPrefix(pkg, module) })
	testkit.Lacks(t, list(append([]string{"-test"}, core...)...), heavy...)
}

var internalImport = regexp.MustCompile(`"` + module + `(.*/)?internal/`)

func TestExamplesCanBeCopiedOut(t *testing.T) {
	for name, text := range files(t, ".go") {
		if strings.HasPrefix(name, "examples/") && internalImport.MatchString(text) {
			t.Errorf("%s imports an internal package, which no other module may", name)
		}
	}
}
