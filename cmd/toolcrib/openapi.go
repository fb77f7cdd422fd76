package main

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/openapi"
	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// openapiFlags name the HTTP APIs whose operations are tools.
type openapiFlags struct {
	OpenAPI []string `group:"Catalog" name:"openapi" sep:"none" placeholder:"NAME=FILE" help:"An OpenAPI or Swagger document, as the source NAME. Calls take their settings from TOOLCRIB_OPENAPI_<NAME>_URL, _TOKEN, _HEADERS and _ARGUMENTS. May be repeated."`
}

// An api is the value of one --openapi flag.
type api struct{ name, path string }

var (
	apiName         = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9_.-]*$`)
	variableLetters = strings.NewReplacer("-", "_", ".", "_")
)

// variable returns the name of the environment variable that holds one of the API's settings.
func (a api) variable(setting string) string {
	return "TOOLCRIB_OPENAPI_" + strings.ToUpper(variableLetters.Replace(a.name)) + "_" + setting
}

// apis returns the APIs that the flags name. A command's Validate should call it.
func (f *openapiFlags) apis() ([]api, error) {
	var all []api
	for _, value := range f.OpenAPI {
		name, path, _ := strings.Cut(value, "=")
		next := api{name, path}
		switch {
		case !apiName().MatchString(name) || path == "":
			return nil, fmt.Errorf("--openapi takes NAME=FILE, such as shop=openapi.yaml, and not %q", value)
		case name == portable.OwnSource:
			return nil, fmt.Errorf("--openapi cannot take the name %q, which is reserved", name)
		case slices.ContainsFunc(all, func(other api) bool { return other.variable("") == next.variable("") }):
			return nil, fmt.Errorf("--openapi needs names that differ, or two APIs would share %s", next.variable("TOKEN"))
		}
		all = append(all, next)
	}
	return all, nil
}

// readAPIs returns the APIs' tools. With searchOnly they cannot be called, and the
// environment is not read.
func (f *openapiFlags) readAPIs(searchOnly bool) (*catalog.Catalog, error) {
	apis, err := f.apis()
	if err != nil {
		return nil, err
	}
	b := catalog.NewBuilder()
	for _, a := range apis {
		opts := &openapi.Options{SearchOnly: searchOnly}
		if !searchOnly {
			opts.BaseURL = os.Getenv(a.variable("URL"))
			if opts.Headers, err = a.headers(); err != nil {
				return nil, err
			}
			if err := a.supplyArguments(b); err != nil {
				return nil, err
			}
		}
		cat, err := openapi.Load(a.name, a.path, opts)
		if errors.Is(err, openapi.ErrNoBaseURL) {
			return nil, fmt.Errorf("%w; set %s", err, a.variable("URL"))
		} else if err != nil {
			return nil, err
		}
		b.Include(cat)
	}
	return b.Build()
}

// headers reads the API's headers from the environment. Its errors show no value.
func (a api) headers() (map[string]string, error) {
	headers := map[string]string{}
	for line := range strings.Lines(os.Getenv(a.variable("HEADERS"))) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		name, value, found := strings.Cut(line, ":")
		if !found || line[0] == '{' {
			return nil, fmt.Errorf(`%s takes one "Name: value" on each line`, a.variable("HEADERS"))
		}
		headers[http.CanonicalHeaderKey(strings.TrimSpace(name))] = value
	}
	if token := strings.TrimSpace(os.Getenv(a.variable("TOKEN"))); token != "" {
		if _, taken := headers["Authorization"]; taken {
			return nil, fmt.Errorf("%s and %s both give the Authorization header", a.variable("TOKEN"), a.variable("HEADERS"))
		}
		headers["Authorization"] = "Bearer " + strings.TrimPrefix(token, "Bearer ")
	}
	return headers, nil
}

// supplyArguments reads from the environment the arguments that are not the model's to set. Its errors show no value.
func (a api) supplyArguments(b *catalog.Builder) error {
	for line := range strings.Lines(os.Getenv(a.variable("ARGUMENTS"))) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		name, value, _ := strings.Cut(line, "=")
		if name, value = strings.TrimSpace(name), strings.TrimSpace(value); value == "" || !apiName().MatchString(strings.TrimLeft(name, "_")) {
			return fmt.Errorf(`%s takes one "name=value" on each line`, a.variable("ARGUMENTS"))
		}
		b.Supply(a.name, name, catalog.Constant(value))
	}
	return nil
}

// callableAPIs returns the APIs' tools, ready to call and with tuning laid over
// them. It warns of the operations that were left out.
func (f *openapiFlags) callableAPIs(con *console, tuning catalog.Tuning) (*catalog.Catalog, error) {
	cat, err := f.readAPIs(false)
	if err != nil {
		return nil, err
	}
	warnSkipped(con, cat)
	return catalog.NewBuilder().Include(cat).Tune(tuning).Build()
}
