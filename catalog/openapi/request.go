package openapi

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog"
)

// request writes a call's arguments into a request. Its errors are for the model.
func (e *endpoint) request(ctx context.Context, arguments object) (*http.Request, error) {
	address, err := e.address(arguments)
	if err != nil {
		return nil, err
	}
	header, err := e.header(arguments)
	if err != nil {
		return nil, err
	}
	var data []byte
	if e.body != nil {
		if value := e.body.value(arguments); value.Exists() {
			var contentType string
			if data, contentType, err = e.body.encode(value); err != nil {
				return nil, err
			}
			header.Set("Content-Type", contentType)
		} else if e.body.kind == bodyForm && !onlyReads(e.method) { // No bytes are an empty form, and servers check the label first.
			header.Set("Content-Type", e.body.mediaType)
		}
	}
	req, err := http.NewRequestWithContext(ctx, e.method, "", bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	req.URL, req.Header = address, header
	if user := address.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	return req, nil
}

// address returns the URL of a call. Only its path and query depend on the arguments.
func (e *endpoint) address(arguments object) (*url.URL, error) {
	path, err := e.fillPath(arguments)
	if err != nil {
		return nil, err
	}
	pairs, err := e.pairsIn(inQuery, arguments)
	if err != nil {
		return nil, err
	}
	address := *e.base
	address.RawPath = strings.TrimSuffix("/"+strings.TrimPrefix(e.base.EscapedPath(), "/"), "/") + path
	address.Path, err = url.PathUnescape(address.RawPath)
	queries := []string{e.base.RawQuery, e.query, joinPairs(pairs, "&")}
	address.RawQuery = strings.Join(slices.DeleteFunc(queries, func(query string) bool { return query == "" }), "&")
	return &address, err
}

// fillPath returns the escaped path. An argument stays within its own segment, unless the document lets it have several.
func (e *endpoint) fillPath(arguments object) (string, error) {
	segments := strings.Split(e.path, "/")
	for i, template := range segments {
		var filled strings.Builder
		var last *parameter
		end := 0
		for _, at := range pathVariable().FindAllStringIndex(template, -1) {
			last = e.parameterAt(inPath, template[at[0]+1:at[1]-1])
			value := arguments[last.argument]
			text := last.inline(value)
			if value.Type == gjson.Null || text == "" {
				return "", catalog.Errorf(textBadSegment, last.argument)
			}
			filled.WriteString(escapeLiteral(template[end:at[0]]) + text)
			end = at[1]
		}
		segments[i] = filled.String() + escapeLiteral(template[end:])
		if last != nil && climbs(segments[i]) {
			return "", catalog.Errorf(textBadSegment, last.argument)
		}
	}
	return strings.Join(segments, "/"), nil
}

// escapeLiteral escapes what the document wrote in a path, unless it did so itself.
func escapeLiteral(text string) string {
	if unescaped, err := url.PathUnescape(text); err == nil {
		return (&url.URL{Path: unescaped, RawPath: text}).EscapedPath()
	}
	return url.PathEscape(text)
}

// climbs reports whether an escaped segment might lead to another resource. A slash
// in it is escaped, but some servers and proxies unescape a path, even twice,
// before they resolve its dots.
func climbs(segment string) bool {
	for range 2 {
		segment = dotsAndSlashes.Replace(segment)
	}
	steps := strings.FieldsFunc(segment, func(r rune) bool { return r == '/' })
	return len(steps) == 0 || slices.ContainsFunc(steps, func(step string) bool {
		step, _, _ = strings.Cut(step, ";")
		return step == "." || step == ".."
	})
}

var dotsAndSlashes = strings.NewReplacer("%25", "%", "%2E", ".", "%2e", ".", "%2F", "/", "%2f", "/", "%5C", "/", "%5c", "/", "%3B", ";", "%3b", ";")

// parameterAt returns the parameter that has this place and name, or nil.
func (e *endpoint) parameterAt(in, name string) *parameter {
	if i := slices.IndexFunc(e.parameters, func(p parameter) bool { return p.in == in && p.name == name }); i >= 0 {
		return &e.parameters[i]
	}
	return nil
}

// pairsIn returns the arguments that go into the query, or into cookies.
func (e *endpoint) pairsIn(in string, arguments object) (all []pair, _ error) {
	fixed, _ := url.ParseQuery(e.query)
	for _, p := range e.parameters {
		value := arguments[p.argument]
		if p.in != in || value.Type == gjson.Null {
			continue
		}
		if flatSize(value, len(p.name)) > maxFlatBytes {
			return nil, catalog.Errorf(textTooLarge, maxFlatBytes>>20)
		}
		for _, written := range p.pairs(value) {
			// The keys of an exploded object become names, and must not pose as other parameters.
			if name := written.name; name != p.name && (e.client.withholds(in, name) || fixed.Has(name) || e.parameterAt(in, name) != nil) {
				return nil, catalog.Errorf(textReservedKey, p.argument, name)
			}
			all = append(all, written)
		}
	}
	return all, nil
}

func (e *endpoint) header(arguments object) (http.Header, error) {
	header := http.Header{}
	if e.accept != "" {
		header.Set("Accept", e.accept)
	}
	for _, p := range e.parameters {
		if value := arguments[p.argument]; p.in == inHeader && value.Type != gjson.Null {
			text := p.inline(value)
			if !isHeaderValue(text) {
				return nil, catalog.Errorf(textControlCharacter, p.argument)
			}
			header.Set(p.name, text)
		}
	}
	return header, nil
}
