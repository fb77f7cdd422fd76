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
//
// # Tools
//
// Without an operationId, GET /pets/{id} is get_pets_by_id. Operations that share an ID each get that form as a suffix. The
// description is the summary and the first 1,000 bytes of the description, without the addresses of links. Search also learns
// the fields of the reply, and takes a link from a read to another operation to mean that the second needs the first.
//
// # Arguments
//
// The model fills in one flat object, and an argument that is not declared is refused.
//
//   - Parameters follow their style, explode, allowReserved, content or collectionFormat. A deepObject nests as a[b][0][c],
//     and a list within any other object repeats its key. A null is not sent. A path argument that is empty, or has . or ..
//     as a step, is refused. Its slashes are escaped, unless it is written {+name} or {name+}, has allowReserved, or has a
//     pattern such as shelves/[^/]+.
//   - A default is sent for a required parameter or a header that the model leaves out. The last step of a write's path must
//     always be given.
//   - A body that is a plain object gives one argument for each property. Any other is the argument "body": a list, a choice,
//     an object that declares additionalProperties, or an optional body with required properties. Of several media types, JSON
//     is chosen first, then a URL-encoded form, a multipart form, text and bytes. In a PATCH that takes a JSON Patch, a list goes as one.
//   - A file is its text, or data:TYPE;name=NAME;base64,DATA. One of a type that the document does not allow is refused.
//     A multipart body that is only a file has the field "file".
//   - Names that clash are led by their place: id in the path, then query_id, header_id and body_id. A name that a provider
//     would refuse is changed, so page[size] is page_size and DateSent< is DateSent_lt. The request has the original.
//   - Schemas have allOf merged, oneOf read as anyOf, nullable restated, and readOnly properties left out. A discriminator shows its values and the
//     fields of its subtypes. A format is shown and not checked, and a pattern in another dialect, such as Java's, is left to the server.
//
// # What the model is not offered
//
//   - Parameters that a security scheme names, and those that [Options.Headers] or [Options.BaseURL] fill in.
//   - Headers and cookies whose names end like a credential's, as Authorization and X-Vault-Token do, except for keys and
//     tokens that plainly point at data, such as Idempotency-Key or a page token.
//   - Query parameters with a credential's customary name, such as api_key or access_token.
//   - Parameters whose description opens by calling them a credential, as in "Your API key.", and headers of the format password.
//   - Headers that steer a request, such as Host, Content-Type, X-Forwarded-For and X-HTTP-Method-Override.
//   - A field at the top of a body that is named like api_key or described as a credential. If it is only data, delete it
//     from the tool's Supplied in [Options.Edit].
//
// A supplied value that is shorter than six bytes is hidden from the model only if it is a credential, and only in refusals.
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
