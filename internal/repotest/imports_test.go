package repotest_test

import (
	"os/exec"
	"strings"
	"testing"
)

const module = "github.com/toolcrib/toolcrib/"

func TestImportsRunOneWayAndTheCoreLinksNothingHeavy(t *testing.T) {
	heavy := []string{"go-openai", "anthropic-sdk-go", "modelcontextprotocol", "blevesearch/bleve", "tiktoken", "alecthomas/kong"}
	for pkg, banned := range map[string][]string{
		"catalog":       {module + "selector", module + "binder", module + "requesttools"},
		"selector":      {module + "binder", module + "requesttools"},
		"selector/tune": {module + "binder", module + "requesttools"},
		"binder":        {module + "selector", module + "requesttools"},
		"requesttools":  nil,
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
