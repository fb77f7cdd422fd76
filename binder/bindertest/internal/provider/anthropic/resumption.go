package anthropic

import (
	"slices"

	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/scripted"
)

const resumptionBeta = "resumption-2026-10-08"

// resumableFaults are the stops that give a token, where resumption is enabled.
var resumableFaults = []scripted.Fault{scripted.FaultPause, scripted.FaultTokenLimit, scripted.FaultServerTimeout}

func (r *reader) enablesResumption() bool { return r.Body.Get("resumption.type").Str == "enabled" }

// resumptionToken signs the parts of a request that its continuation must repeat.
func (r *reader) resumptionToken() string {
	return provider.Sign(provider.Compact(r.Body.Get("[model,system,tools,thinking]")))
}

// checkResumption applies the rules on tokens, and reports whether the request has
// one. continues says that its last message is the model's.
func (r *reader) checkResumption(continues bool) bool {
	token := r.Body.Get("resumption.token").Str
	switch {
	case !r.enablesResumption():
	case !slices.Contains(r.betas, resumptionBeta):
		r.Reject("resumption: this field needs the header anthropic-beta: %s", resumptionBeta)
	case continues && token == "":
		r.RejectAs("resumption_token_required", "resumption.token: a paused response can be continued only with its token")
	case token != "" && (!continues || token != r.resumptionToken()):
		r.RejectAs("resumption_token_invalid", "resumption.token: this is not the token of the paused response")
	}
	return token != ""
}

// pause returns reply as a request that enables resumption gets it, and its stop_details, which may be nil.
func (r *reader) pause(reply scripted.Reply) (scripted.Reply, object) {
	if !r.enablesResumption() || !slices.Contains(resumableFaults, reply.Fault) {
		return reply, nil
	}
	if reply.Fault == scripted.FaultTokenLimit && len(reply.Calls) > 0 {
		reply.Calls = reply.Calls[:len(reply.Calls)-1] // An incomplete block is left out.
	}
	return reply, object{"type": stopReason(reply), "resumption": object{"type": "available", "token": r.resumptionToken()}}
}
