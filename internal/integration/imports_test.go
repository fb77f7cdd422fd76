package integration_test

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/toolcrib/toolcrib/"

// heavy names the modules that only the packages which are about them may bring in.
var heavy = []string{"go-openai", "anthropic-sdk-go", "modelcontextprotocol", "blevesearch/bleve", "tiktoken", "alecthomas/kong",
	"google.golang.org/genai", "kin-openapi", "opentelemetry", "golang.org/x/tools"}

// goList returns the lines that "go list" prints.
func goList(t *testing.T, args ...string) []string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...).Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go list %q: %v", args, err)
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
}

func TestImportsRunOneWayAndTheCoreLinksNothingHeavy(t *testing.T) {
	for pkg, banned := range map[string][]string{
		"catalog":                {"selector", "binder", "requesttools"},
		"catalog/openapi":        {"selector", "binder", "requesttools"},
		"selector":               {"binder", "requesttools"},
		"selector/tune":          {"binder", "requesttools"},
		"selector/localrank":     {"binder"},
		"binder":                 {"selector", "requesttools"},
		"internal/protocol/...":  {"binder", "selector"},
		"requesttools":           {"selector/internal/encoder", "internal/protocol"},
		"requesttools/transport": nil,
	} {
		for _, dep := range goList(t, "-deps", module+pkg) {
			if slices.Contains(banned, strings.TrimPrefix(dep, module)) || isHeavy(dep) {
				t.Errorf("%s links %s", pkg, dep)
			}
		}
	}
}

func isHeavy(path string) bool {
	return slices.ContainsFunc(heavy, func(name string) bool { return strings.Contains(path, name) })
}

// In a user's module, "go mod tidy" also downloads whatever the tests of each imported package import.
func TestAUserOfTheCoreDownloadsLittle(t *testing.T) {
	const maxModules = 30
	imported := goList(t, "-deps", module+"requesttools", module+"binder/bindertest", module+"binder/filestore", module+"selector/tune")
	ours := slices.DeleteFunc(imported, func(pkg string) bool { return !strings.HasPrefix(pkg, module) })
	modules := goList(t, append([]string{"-test", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}"}, ours...)...)
	slices.Sort(modules)
	if modules = slices.Compact(modules); len(modules) > maxModules || slices.ContainsFunc(modules, isHeavy) {
		t.Errorf("the core and its tests bring in %d modules; move the tests that need more to this package:\n%s",
			len(modules), strings.Join(modules, "\n"))
	}
}

var internalImport = regexp.MustCompile(`"` + module + `(.*/)?internal/`)

func TestExamplesCanBeCopiedOut(t *testing.T) {
	for name, text := range files(t, ".go") {
		if strings.HasPrefix(name, "examples/") && internalImport.MatchString(text) {
			t.Errorf("%s imports an internal package, which no other module may", name)
		}
	}
}
