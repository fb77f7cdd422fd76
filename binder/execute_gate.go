package binder

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// gate returns the tool that may run for a call, or else what to tell the
// model. It reads typed records only, and leaves approval to its caller.
func gate(call *trackedCall, l *ledger, offer Offer) (tool *catalog.Entry, refusal string) {
	if call.Call.Name == portable.CallTool {
		// It could not be unwrapped, or it wraps another call to call_tool.
		return nil, textDispatchShape
	}
	if declared := call.Tool != ""; declared {
		if offer.sourceDown(call.Tool) {
			return nil, textSourceDown
		}
		stillDue := offer.fixed(call.Tool) != nil || slices.Contains(offer.Pinned, call.Tool) || l.binding(call.Tool) != nil
		if stillDue {
			tool = offer.lookup(call.Tool)
		}
	}
	if tool == nil {
		advice := ""
		if offer.Advise != nil {
			advice = offer.Advise(call.Call.Name)
		}
		return nil, strings.TrimSpace(textNoSuchTool + " " + advice)
	}
	d := tool.Definition()
	if d.Name != call.Call.Name || digest.Of(d.Schema) != call.Schema {
		return nil, textRedefined
	}
	if call.mustBeReadOnly && !tool.ReadOnly() {
		return nil, textNotReadOnly
	}
	if err := tool.Validate(json.RawMessage(call.Call.Arguments)); err != nil {
		return nil, textInvalid(err, d, call.Dispatched)
	}
	return tool, ""
}
