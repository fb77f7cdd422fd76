package execute

import (
	"encoding/json"
	"strings"

	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// gate returns the tool that may run for a call, or else what to tell the
// model. It reads typed records only, and leaves approval to its caller.
func gate(call *Call, bindings Bindings, offer plan.Offer) (tool *catalog.Entry, refusal string) {
	if call.Call.Name == portable.CallTool {
		// It could not be unwrapped, or it wraps another call to call_tool.
		return nil, textDispatchShape
	}
	if declared := call.Tool != ""; declared {
		if offer.SourceDown(call.Tool) {
			return nil, textSourceDown + offer.Catalog.Remedies(offer.Visible)
		}
		stillDue := bindings == nil || offer.Keeps(call.Tool) || bindings.IsBound(call.Tool)
		if stillDue {
			tool = offer.Lookup(call.Tool)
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
	if call.MustBeReadOnly && !tool.ReadOnly() {
		return nil, textNotReadOnly
	}
	corrected, err := tool.Correct(json.RawMessage(call.Call.Arguments))
	if err != nil {
		return nil, textInvalid(err, d, call.Dispatched)
	}
	call.Call.Arguments = string(corrected) // The approver, the middleware and the handler all see these.
	return tool, ""
}
