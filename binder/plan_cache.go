package binder

import (
	"strconv"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/digest"
)

// A prefix is the fingerprint of what a request put ahead of its messages.
type prefix struct {
	Wire        string `json:"wire"`
	System      string `json:"system"`
	Tools       string `json:"tools"`
	Deferred    string `json:"deferred"`
	NumDeferred int    `json:"num_deferred,omitempty"`
	// Edited says that the history has been rewritten since.
	Edited bool `json:"edited,omitempty"`
}

func prefixOf(req *Request, wire Wire) prefix {
	return prefix{
		Wire:        digest.Of(wire.API, wire.Model, string(wire.Mode)),
		System:      digest.Of(req.System),
		Tools:       definitionsDigest(req.Tools),
		Deferred:    definitionsDigest(req.Deferred),
		NumDeferred: len(req.Deferred),
	}
}

// brokenBy says why req, whose prefix is next, cannot reuse the cache of p, or returns "".
func (p prefix) brokenBy(next prefix, req *Request) BreakReason {
	switch {
	case p.Wire == "": // No request came before.
		return ""
	case p.Wire != next.Wire:
		return BreakModel
	case p.Edited:
		return BreakHistory
	case p.Tools != next.Tools || !p.deferredOnlyGrew(req):
		return BreakTools
	case p.System != next.System:
		return BreakSystem
	}
	return ""
}

// deferredOnlyGrew reports whether req starts with the deferred tools of p. More may follow at no cost.
func (p prefix) deferredOnlyGrew(req *Request) bool {
	return len(req.Deferred) >= p.NumDeferred && definitionsDigest(req.Deferred[:p.NumDeferred]) == p.Deferred
}

func definitionsDigest(definitions []catalog.Definition) string {
	var sum digest.Sum
	for _, d := range definitions {
		sum.Add(d.Name, d.Description, d.Schema, strconv.FormatBool(d.Strict))
	}
	return sum.String()
}
