package plan

import (
	"strconv"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/digest"
)

// A Cache follows what the provider has cached, in order to say why a request cannot reuse it.
type Cache struct {
	// Answered is the prefix of the last request that was answered.
	Answered Prefix `json:"sent,omitzero"`
	// Unanswered is the prefix of a later request that has no answer, if there is one.
	Unanswered Prefix `json:"tried,omitzero"`
}

// AwaitsAnswer reports whether the last request has had no reply.
func (c *Cache) AwaitsAnswer() bool { return c.Unanswered != Prefix{} }

// MarkEdited records that the next request does not repeat the messages of the last one.
func (c *Cache) MarkEdited() {
	if !c.Answered.Edited {
		c.Answered.Edited = true
		c.Unanswered.Edited = c.AwaitsAnswer() // It then differs from the next prefix, so that the break is reported.
	}
}

// A Prefix is the fingerprint of what a request put ahead of its messages.
type Prefix struct {
	Wire        string `json:"wire"`
	System      string `json:"system"`
	Tools       string `json:"tools"`
	Deferred    string `json:"deferred"`
	NumDeferred int    `json:"num_deferred,omitempty"`
	// Edited says that the history has been rewritten since.
	Edited bool `json:"edited,omitempty"`
}

func prefixOf(req *wire.Request, w wire.Wire) Prefix {
	return Prefix{
		Wire:        digest.Of(w.API, w.Model, string(w.Mode)),
		System:      digest.Of(req.System),
		Tools:       DefinitionsDigest(req.Tools),
		Deferred:    DefinitionsDigest(req.Deferred),
		NumDeferred: len(req.Deferred),
	}
}

// brokenBy says why req, whose prefix is next, cannot reuse the cache of p, or returns "".
func (p Prefix) brokenBy(next Prefix, req *wire.Request) wire.BreakReason {
	switch {
	case p.Wire == "": // No request came before.
		return ""
	case p.Wire != next.Wire:
		return wire.BreakModel
	case p.Edited:
		return wire.BreakHistory
	case p.Tools != next.Tools || !p.deferredOnlyGrew(req):
		return wire.BreakTools
	case p.System != next.System:
		return wire.BreakSystem
	}
	return ""
}

// deferredOnlyGrew reports whether req starts with the deferred tools of p. More may follow at no cost.
func (p Prefix) deferredOnlyGrew(req *wire.Request) bool {
	return len(req.Deferred) >= p.NumDeferred && DefinitionsDigest(req.Deferred[:p.NumDeferred]) == p.Deferred
}

// DefinitionsDigest returns the fingerprint of a list of definitions.
func DefinitionsDigest(definitions []catalog.Definition) string {
	var sum digest.Sum
	for _, d := range definitions {
		sum.Add(d.Name, d.Description, d.Schema, strconv.FormatBool(d.Strict))
	}
	return sum.String()
}
