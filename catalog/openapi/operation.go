package openapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
	toolschema "github.com/toolcrib/toolcrib/internal/schema"
)

const (
	maxOperations       = 50_000
	maxDescriptionBytes = 1000
)

// methods are those that have a key of their own in a path item.
var methods = []string{"CONNECT", "DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT", "QUERY", "TRACE"}

// An operation is one method of one path, as the document has it.
type operation struct {
	doc                *document
	name, method, path string
	own, pathItem      object
	// replies are its successful responses, and linkedFrom names the reads that have links to it.
	replies    []object
	linkedFrom []string
	// err says why the operation could not be read. If the whole path could not, there is no method.
	err error
}

func (op *operation) String() string {
	return strings.TrimSpace(plain.Cut(op.method, 40) + " " + plain.Cut(op.path, 200))
}

// operations returns the document's operations, each with a name of its own.
func (d *document) operations() ([]*operation, error) {
	var all []*operation
	paths, err := d.resolve(d.root["paths"])
	if err != nil {
		return nil, err
	}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		if strings.HasPrefix(path, "x-") {
			continue
		}
		item, err := d.resolve(paths[path])
		if err != nil {
			all = append(all, &operation{doc: d, path: path, err: err})
		}
		for _, method := range methods {
			if value, found := item[strings.ToLower(method)]; found {
				own, err := d.resolve(value)
				all = append(all, &operation{doc: d, method: method, path: strings.Clone(path), own: own, pathItem: item, err: err})
			}
		}
		// OpenAPI 3.2 lists any other method here, spelled as it is sent.
		additional := objectOf(item["additionalOperations"])
		for _, method := range slices.Sorted(maps.Keys(additional)) {
			own, err := d.resolve(additional[method])
			err = cmp.Or(checkAdditionalMethod(method), err)
			all = append(all, &operation{doc: d, method: strings.Clone(method), path: strings.Clone(path), own: own, pathItem: item, err: err})
		}
		if len(all) > maxOperations {
			return nil, fmt.Errorf("more operations than the limit of %d", maxOperations)
		}
	}
	if len(all) == 0 {
		return nil, errors.New(`no operations under "paths"`)
	}
	nameOperations(all)
	linkOperations(all)
	return all, nil
}

func checkAdditionalMethod(method string) error {
	switch {
	case !httpguts.ValidHeaderFieldName(method): // Methods and the names of headers have the same grammar.
		return errors.New("HTTP does not allow this name for a method")
	case slices.Contains(methods, strings.ToUpper(method)):
		return fmt.Errorf(`this method belongs under %q, and not under "additionalOperations"`, strings.ToLower(method))
	}
	return nil
}

// nameOperations gives each operation its ID, or else a name made from its method
// and path. Operations that share a name all get a longer one, so that none of
// them is taken for another.
func nameOperations(all []*operation) {
	lengthenShared := func(suffix func(*operation) string) {
		uses := map[string]int{}
		for _, op := range all {
			uses[op.name]++
		}
		for _, op := range all {
			if uses[op.name] > 1 && suffix(op) != op.name {
				op.name += "_" + suffix(op)
			}
		}
	}
	for _, op := range all {
		op.name = cmp.Or(strings.TrimSpace(op.own.text("operationId")), op.routeName())
	}
	lengthenShared((*operation).routeName)
	lengthenShared(func(op *operation) string { return digest.Of(op.method + " " + op.path)[:6] })
}

// routeName turns GET /pets/{id} into get_pets_by_id.
func (op *operation) routeName() string {
	return portable.ScrubName(strings.ToLower(op.method) + " " + strings.ReplaceAll(op.path, "{", " by "))
}

// tool returns the operation's tool. With an error, the tool has all but its schema and handler.
func (op *operation) tool(source string, api *client, opts *Options) (catalog.Tool, error) {
	tool := catalog.Tool{Name: op.name, Description: op.description(), ReadOnly: onlyReads(op.method), NeedsApproval: !onlyReads(op.method)}
	for _, tag := range op.own["tags"].Array() {
		tool.Tags = append(tool.Tags, strings.Clone(tag.String()))
	}
	if summary := prose(op.own.text("summary"), maxTitleBytes); summary != "" {
		tool.MCP = json.RawMessage(plain.JSON(map[string]string{"title": summary}))
	}
	for _, name := range op.linkedFrom {
		tool.Needs = append(tool.Needs, strings.TrimPrefix(source+"/"+name, "/"))
	}
	tool.Returns = op.returns()
	if op.err != nil {
		return tool, op.err
	}
	e, arguments, err := op.endpoint(api)
	if err != nil {
		return tool, err
	}
	if !opts.SearchOnly {
		if e.base, err = op.baseURL(api.base); err != nil {
			return tool, err
		}
		if e.anonymous, err = api.reach(op, e); err != nil {
			return tool, err
		}
		tool.Handler = e.call
	}
	tool.SchemaBudget = opts.SchemaBudget
	tool.Schema, err = render(arguments)
	if err == nil && e.body != nil && e.body.credentials != nil {
		tool.Supplied = map[string]catalog.Supplier{}
		for _, argument := range e.body.credentials {
			if toolschema.Places(string(tool.Schema), argument) != nil { // The items of a list have no one place.
				tool.Supplied[argument] = nil // until the app supplies it
			}
		}
	}
	return tool, err
}

func onlyReads(method string) bool { return method == http.MethodGet || method == http.MethodHead }

func (op *operation) description() string {
	summary := prose(cmp.Or(op.own.text("summary"), op.pathItem.text("summary")), maxDescriptionBytes)
	text := prose(cmp.Or(op.own.text("description"), op.pathItem.text("description")), maxDescriptionBytes)
	if summary = strings.TrimSuffix(summary, "."); !strings.HasPrefix(text, summary) {
		text = strings.TrimSpace(summary + ". " + text)
	}
	text = cmp.Or(text, op.String())
	if op.own.flag("deprecated") {
		text += " " + textDeprecated
	}
	return text
}

// markup matches a Markdown link, and HTML's line breaks.
var markup = lazy.Regexp(`\[[^\[\]]+\]\((?:https?://|/|#)[^()\s]*\)|<br ?/?>`)

// prose returns a description on one line of about limit bytes. The addresses
// of links go, since they cost tokens and a model cannot follow them.
func prose(text string, limit int) string {
	text = plain.Cut(text, 10*limit) // What is beyond could not be kept anyway.
	if strings.Contains(text, "](") || strings.Contains(text, "<br") {
		text = markup().ReplaceAllStringFunc(text, func(match string) string {
			if label, _, isLink := strings.Cut(match[1:], "]("); isLink {
				return label
			}
			return " "
		})
	}
	return plain.Short(text, limit)
}
