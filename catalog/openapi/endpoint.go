package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// An endpoint is all that is needed to call one operation. It keeps nothing of
// the document, never changes, and is safe for concurrent use.
type endpoint struct {
	client *client
	base   *url.URL
	// anonymous says that base is on another origin, so the app's headers are not sent.
	anonymous bool
	method    string
	// path has its variables in braces. query is what the document wrote after a '?' in it.
	path, query string
	parameters  []parameter
	body        *body // nil if there is none
	// accept is the Accept header, and replyHeaders are the headers that the model reads.
	accept       string
	replyHeaders []string
}

// pathVariable matches a variable in a path.
var pathVariable = lazy.Regexp(`\{[^{}/]+\}`)

var (
	// longVariable matches a variable that may take several segments, as {+name} or {proxy+}.
	longVariable = lazy.Regexp(`\{\+([^{}/]+)\}|\{([^{}/]+)[+*]\}`)
	// queryVariable matches a parameter that the document wrote into the path's query, as in ?q={term}.
	queryVariable = lazy.Regexp(`^([^={}]+)=\{([^{}]+)\}$`)
)

// endpoint returns the way to call the operation, and the schema of its arguments.
func (op *operation) endpoint(api *client) (*endpoint, *schema, error) {
	if !strings.HasPrefix(op.path, "/") {
		return nil, nil, errors.New("a path must start with '/'")
	}
	e := &endpoint{client: api, method: op.method}
	// Some documents tell operations on one path apart by a query or a fragment.
	route, _, _ := strings.Cut(op.path, "#")
	template, query, _ := strings.Cut(route, "?")
	e.path = longVariable().ReplaceAllString(template, "{$1$2}")
	e.query = strings.Join(slices.DeleteFunc(strings.Split(query, "&"), queryVariable().MatchString), "&")
	if strings.ContainsAny(pathVariable().ReplaceAllString(e.path, "")+e.query, "{}") {
		return nil, nil, errors.New("a brace in the path is not part of a path parameter")
	}

	declared, err := op.parameters(e.path, query)
	if err != nil {
		return nil, nil, err
	}
	e.accept, e.replyHeaders = op.responses(api)
	arguments := newArguments(op.doc)
	var swaggerBody []object
	for _, o := range declared {
		name, in := o.text("name"), o.text("in")
		if in == "body" || in == "formData" {
			swaggerBody = append(swaggerBody, o)
			continue
		}
		if in == inHeader && strings.EqualFold(name, "Accept") { // Some APIs choose their version by it.
			if wanted := gjson.Parse(fallbackOf(op.doc.parameterSchema(o), false, in)).Str; isHeaderValue(wanted) {
				e.accept = cmp.Or(wanted, e.accept)
			}
		}
		if api.withholds(in, name) || describedAsCredential(o) {
			continue
		}
		p, s, err := op.doc.parameter(o)
		if err != nil {
			return nil, nil, fmt.Errorf("parameter %q: %w", plain.Cut(name, 100), err)
		}
		if in == inPath { // A pattern such as shelves/[^/]+ spells out the segments.
			pattern := cmp.Or(o["pattern"].Str, o["schema"].Get("pattern").Str)
			p.allowReserved = p.allowReserved || !strings.Contains(template, "{"+name+"}") || strings.Contains(pattern, "/[^/]+")
		}
		required := o.flag("required") || in == inPath
		// What a write acts on is never left to a default.
		if isTarget := in == inPath && !onlyReads(op.method) && strings.Contains(path.Base(e.path), "{"+name+"}"); !isTarget {
			p.fallback = fallbackOf(s, required, in)
		}
		p.argument = arguments.add(name, in, s, required && p.fallback == "")
		e.parameters = append(e.parameters, p)
	}
	if e.body, err = op.body(swaggerBody, api, arguments); err != nil {
		return nil, nil, fmt.Errorf("request body: %w", err)
	}
	return e, arguments.schema, nil
}

// parameters returns the parameters of the operation and of its path item. Those
// in the path come first, and are exactly the variables that the path has. query is what follows the path's '?'.
func (op *operation) parameters(template, query string) ([]object, error) {
	var all []object
	position := map[[2]string]int{}
	put := func(o object) {
		key := [2]string{o["in"].Str, o["name"].String()}
		if key[0] == inHeader {
			key[1] = strings.ToLower(key[1])
		}
		if i, found := position[key]; found {
			all[i] = o
		} else {
			position[key], all = len(all), append(all, o)
		}
	}
	variables := pathVariable().FindAllString(template, -1)
	for _, variable := range variables { // Any that is not declared is a string.
		put(objectOf(gjson.Parse(`{"in":"path","type":"string","name":` + plain.JSON(strings.Trim(variable, "{}")) + `}`)))
	}
	isVariable, keys := setOf(variables), map[string]string{}
	for part := range strings.SplitSeq(query, "&") {
		match := queryVariable().FindStringSubmatch(part)
		if match == nil {
			continue
		}
		key, variable := match[1], match[2]
		if credentialQuery().MatchString(strings.ToLower(variable)) { // Under that name it is withheld.
			key = variable
		}
		keys[variable] = key
		put(objectOf(gjson.Parse(`{"in":"query","type":"string","name":` + plain.JSON(key) + `}`)))
	}
	for _, value := range slices.Concat(op.pathItem["parameters"].Array(), op.own["parameters"].Array()) {
		o, err := op.doc.resolve(value)
		switch name, in := o["name"].String(), o["in"].Str; {
		case err != nil:
			return nil, err
		case name == "" && in != "body":
			return nil, errors.New("a parameter has no name")
		case keys[name] != "" && (in == inQuery || in == inPath && !isVariable["{"+name+"}"]):
			o["in"], o["name"] = gjson.Parse(`"query"`), gjson.Parse(plain.JSON(keys[name]))
			put(o)
		case in == inPath && isVariable["{"+strings.Trim(name, "+*")+"}"]:
			o["name"] = gjson.Parse(plain.JSON(strings.Trim(name, "+*")))
			put(o)
		case in != inPath:
			put(o)
		}
	}
	return all, nil
}

// swaggerMediaTypes returns the operation's "consumes" or "produces", or else the document's.
func (op *operation) swaggerMediaTypes(key string) (mediaTypes []string) {
	for _, item := range gjson.Parse(cmp.Or(op.own[key].Raw, op.doc.root[key].Raw)).Array() {
		mediaTypes = append(mediaTypes, item.Str)
	}
	return mediaTypes
}
