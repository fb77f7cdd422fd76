package openapi

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/origin"
)

// These keep variables that name each other from growing an address without end.
const (
	maxAddressBytes   = 4 << 10
	maxUsesOfVariable = 8
)

// parseBaseURL checks an address. Its errors leave the address out, since it may hold a key.
func parseBaseURL(address string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New("the base URL must start with http:// or https:// and a host")
	}
	return u, nil
}

func (op *operation) hasOwnServers() bool {
	return len(op.own["servers"].Array())+len(op.pathItem["servers"].Array()) > 0
}

// homeOf returns the origin that the app's credentials are for: that of its base URL, or
// of the document's server, or else the one that all operations share. It is empty if there is none.
func homeOf(doc *document, operations []*operation, given *url.URL) string {
	if base, err := (&operation{doc: doc}).baseURL(given); err == nil {
		return origin.Of(base)
	}
	home := ""
	for _, op := range operations {
		if base, err := op.baseURL(nil); err == nil {
			if home != "" && home != origin.Of(base) {
				return ""
			}
			home = origin.Of(base)
		}
	}
	return home
}

// needsCredentials reports whether the document says that the operation cannot be called without any.
func (op *operation) needsCredentials() bool {
	choices := gjson.Parse(cmp.Or(op.own["security"].Raw, op.doc.root["security"].Raw)).Array()
	return len(choices) > 0 && !slices.ContainsFunc(choices, func(choice gjson.Result) bool { return choice.Raw == "{}" })
}

// baseURL returns what the operation's path is added to. given is the app's base URL, or nil.
func (op *operation) baseURL(given *url.URL) (*url.URL, error) {
	server := op.server()
	if given != nil {
		onlyPath := strings.HasPrefix(server, "/") && !strings.HasPrefix(server, "//")
		if onlyPath && strings.Trim(given.Path, "/") == "" {
			return given.JoinPath(server), nil
		}
		return given, nil
	}
	if strings.HasPrefix(server, "//") {
		server = "https:" + server
	}
	if u, err := parseBaseURL(server); err == nil && !strings.Contains(server, "{") {
		return u, nil
	}
	return nil, ErrNoBaseURL
}

// server returns the address of the first server that the document gives the
// operation, with its variables at their defaults. It may be only a path, or empty.
func (op *operation) server() string {
	if op.doc.swagger {
		return op.swaggerServer()
	}
	for _, holder := range []object{op.own, op.pathItem, op.doc.root} {
		if first := holder["servers"].Get("0"); first.Exists() {
			address := strings.Clone(first.Get("url").Str)
			for name, variable := range first.Get("variables").ForEach {
				if value := variable.Get("default"); value.Type != gjson.Null && len(address) < maxAddressBytes {
					address = strings.Replace(address, "{"+name.Str+"}", value.String(), maxUsesOfVariable)
				}
			}
			return address
		}
	}
	return ""
}

// swaggerServer takes HTTPS unless the document offers only HTTP.
func (op *operation) swaggerServer() string {
	host, basePath := op.doc.root.text("host"), op.doc.root.text("basePath")
	if host == "" {
		return basePath
	}
	scheme := "https"
	if schemes := cmp.Or(op.own["schemes"].Raw, op.doc.root["schemes"].Raw); strings.Contains(schemes, `"http"`) && !strings.Contains(schemes, `"https"`) {
		scheme = "http"
	}
	return scheme + "://" + host + "/" + strings.TrimPrefix(basePath, "/")
}
