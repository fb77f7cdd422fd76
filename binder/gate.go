package binder

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/internal/names"
)

// gate returns the tool that may run for s, or else what to tell the model. It
// reads typed records only, and leaves approval to its caller.
func gate(s *slot, l *ledger, offer Offer) (tool *catalog.Entry, refusal string) {
	if s.Call.Name == names.CallTool {
		return nil, textDispatchShape
	}
	if s.Tool != "" {
		if offer.down(s.Tool) {
			return nil, textSourceDown
		}
		if offer.fixed(s.Tool) != nil || slices.Contains(offer.Pinned, s.Tool) || l.wants(s.Tool) >= 0 {
			tool = offer.lookup(s.Tool)
		}
	}
	if tool == nil {
		advice := ""
		if offer.Advise != nil {
			advice = offer.Advise(s.Call.Name)
		}
		return nil, strings.TrimSpace(textNoSuchTool + " " + advice)
	}
	d := tool.Definition()
	if d.Name != s.Call.Name || digest.Of(d.Schema) != s.Schema {
		return nil, textRedefined
	}
	if err := tool.Validate(json.RawMessage(s.Call.Arguments)); err != nil {
		return nil, textInvalid(err, d, s.Dispatched)
	}
	return tool, ""
}
