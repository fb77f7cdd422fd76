package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
)

const petsDocument = `openapi: 3.0.3
info: {title: Pet shop}
paths:
  /pets/{id}:
    get: {operationId: getPet, summary: Show a pet}
    delete: {operationId: deletePet, summary: Remove a pet}
    put: {operationId: broken, parameters: [{$ref: '#/gone'}]}
`

func TestOpenAPIFlag(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.write("pets.yaml", petsDocument)
	for line, wants := range map[string][]string{
		"search --openapi pets=pets.yaml --mcp mcp.json remove a pet": {"pets/deletePet", `warning: skipped "pets/broken"`},
		"export --openapi pets=pets.yaml":                             {`"pets": "Pet shop"`, `"needsApproval": true`},
		"check --openapi pets.yaml":                                   {"takes NAME=FILE"},
		"check --openapi a-b=pets.yaml --openapi a_b=pets.yaml":       {"would share TOOLCRIB_OPENAPI_A_B_TOKEN"},
		"check --openapi notes=pets.yaml --mcp mcp.json":              {"both an API and an MCP server"},
		"check --tools pets.yaml":                                     {"give it with --openapi"},
	} {
		output, _ := sh.command(line).CombinedOutput()
		for _, want := range wants {
			if !strings.Contains(string(output), want) {
				t.Errorf("%s does not print %q:\n%s", line, want, output)
			}
		}
	}
}

func TestAPIsAreCalledWithSettingsFromTheEnvironment(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.URL.Path, " ", r.Header.Get("X-Tenant"), " ", r.Header.Get("Authorization") == "Bearer hunter2")
	}))
	defer server.Close()
	path := filepath.Join(t.TempDir(), "pets.yaml")
	if err := os.WriteFile(path, []byte(petsDocument), 0o600); err != nil {
		t.Fatal(err)
	}
	flags, con := openapiFlags{OpenAPI: []string{"my-pets=" + path}}, newConsole()
	if _, err := flags.callableAPIs(con, catalog.Tuning{}); !strings.Contains(fmt.Sprint(err), "set TOOLCRIB_OPENAPI_MY_PETS_URL") {
		t.Errorf("without a base URL: %v", err)
	}

	t.Setenv("TOOLCRIB_OPENAPI_MY_PETS_URL", server.URL+"/v1")
	t.Setenv("TOOLCRIB_OPENAPI_MY_PETS_TOKEN", "hunter2\n")
	t.Setenv("TOOLCRIB_OPENAPI_MY_PETS_HEADERS", "X-Other: a:b\r\nx-tenant: 7\r\n")
	t.Setenv("TOOLCRIB_OPENAPI_MY_PETS_ARGUMENTS", "id = 3\r\n")
	apis, err := flags.callableAPIs(con, catalog.Tuning{})
	if err != nil {
		t.Fatal(err)
	}
	result, err := apis.Lookup("my-pets/getPet").Call(t.Context(), []byte(`{}`))
	if err != nil || !result.Equal(catalog.TextResult("/v1/pets/3 7 true")) {
		t.Errorf("got %v and %v", result, err)
	}
}
