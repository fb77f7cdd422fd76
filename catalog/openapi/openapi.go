// Package openapi turns the operations of an HTTP API into tools.
//
// [Load] reads a Swagger 2 or OpenAPI 3 document, in JSON or
// YAML, and returns a catalog whose handlers call the API. Use that catalog
// alone, or give it to [catalog.Builder.Include] beside other tools.
//
// Each operation is the tool "source/operationId", with the document's tags.
// GET and HEAD operations are read-only, and all others need approval. An
// operation with a flaw is left out and reported by [catalog.Catalog.Skipped].
//
// A model fills in the parameters and the body. It cannot choose the host, climb
// the path, add a header or supply a credential. Nothing that a document refers
// to is fetched, and credentials go only to the API's own origin.
package openapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

const (
	// maxToolBytes bounds the schemas of all of a document's tools together.
	// References can make them far larger than the document.
	maxToolBytes = 256 << 20
)

// ErrNoBaseURL says that neither the options nor the document give the API's address.
var ErrNoBaseURL = errors.New("the document does not say where the API is, so it needs a base URL")

// Options configures [Load] and [Parse]. Nil and the zero value both mean the defaults.
type Options struct {
	// BaseURL takes the place of every server in the document. If it has no path
	// and the document's server is only a path, such as "/v1", the two are joined.
	// A query in it, such as "?api_key=...", is sent with every request.
	BaseURL string
	// Client sends the requests, and may add credentials. Nil means [http.DefaultClient].
	Client *http.Client
	// Headers are sent with every request to the API's origin.
	// A parameter of the same name is not
	// offered to the model. An empty value withholds the parameter and sends nothing.
	Headers map[string]string
	// HeadersFunc returns more headers for one request, and so can take credentials
	// from the context of a tool call. It must be safe for concurrent use.
	HeadersFunc func(context.Context) (map[string]string, error)

	// Edit is called with each operation's tool before it is imported. It may change
	// the tool, for example to mark a POST that only searches as read-only. The
	// operation is left out if it returns false.
	Edit func(method, path string, tool *catalog.Tool) (keep bool)
	// SchemaBudget is each tool's [catalog.Tool.SchemaBudget]. Zero means 8 KiB.
	SchemaBudget int
	// SearchOnly gives tools that can be searched but not called, and so need no base URL.
	SearchOnly bool
}

// Load returns the operations of the document at path as the tools of source.
// It follows references to other files in the document's folder, or below it.
func Load(source, path string, opts *Options) (*catalog.Catalog, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, fmt.Errorf("openapi: %w", err)
	}
	return build(source, path, path, text, opts)
}

// Parse is [Load] for the contents of a document that is one file.
func Parse(source string, data []byte, opts *Options) (*catalog.Catalog, error) {
	const name = "document"
	text, err := textfile.Decode(name, data)
	if err != nil {
		return nil, fmt.Errorf("openapi: %w", err)
	}
	return build(source, name, "", text, opts)
}

func build(source, name, path string, text []byte, opts *Options) (*catalog.Catalog, error) {
	doc, err := parseDocument(name, path, text)
	if err != nil {
		return nil, fmt.Errorf("openapi: %w", err)
	}
	b := catalog.NewBuilder().Describe(source, doc.title())
	if err := importOperations(b, source, doc, cmp.Or(opts, new(Options))); err != nil {
		return nil, fmt.Errorf("openapi: %s: %w", name, err)
	}
	return b.Build()
}

func importOperations(b *catalog.Builder, source string, doc *document, opts *Options) error {
	operations, err := doc.operations()
	if err != nil {
		return err
	}
	api, err := newClient(doc, operations, opts)
	if err != nil {
		return err
	}
	size := 0
	for _, op := range operations {
		tool, err := op.tool(source, api, opts)
		if errors.Is(err, ErrNoBaseURL) && !op.hasOwnServers() {
			return err
		}
		if size += len(tool.Schema); size > maxToolBytes {
			return fmt.Errorf("the schemas of its operations are larger than the limit of %d MiB", maxToolBytes>>20)
		}
		switch {
		case doc.work > maxWorkBytes:
			return errTooMuchWork
		case opts.Edit != nil && !opts.Edit(op.method, op.path, &tool):
		case err != nil:
			b.Skip(source, op.name, fmt.Errorf("%s: %w", op, err))
		default:
			b.Import(source, tool)
		}
	}
	return nil
}
