package gemini

import (
	"path"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/protocol"
)

// beforeGemini3 matches the models that neither check signatures nor take images
// in a result. Any other name, such as an alias or a tuned model, may be a later one.
var beforeGemini3 = lazy.Regexp(`gemini-[12]\b`)

// traits are what a target's route and model name tell.
type traits struct {
	provider string
	// origin is who can take back its native replies. A signature may be refused
	// by another model, and by the same model on another route.
	origin string
	// checksSignatures says that the first call of each turn must have a signature.
	checksSignatures bool
	// takesImageResults says that a result can hold images.
	takesImageResults bool
	// takesOurIDs says that a call to which the model gave no ID may be given ours.
	// Vertex AI refuses the field for some models.
	takesOurIDs bool
	// showsHostedCalls says that hosted tools are refused beside functions unless
	// [showHostedCalls] is set. Vertex AI and the older models lack that setting.
	showsHostedCalls bool
}

func traitsOf(target protocol.Target) traits {
	recent, onVertex := !beforeGemini3().MatchString(target.Model), target.OnVertex()
	t := traits{provider: "gcp.gemini", checksSignatures: recent, takesImageResults: recent, takesOurIDs: !onVertex, showsHostedCalls: recent && !onVertex}
	if onVertex {
		t.provider = "gcp.vertex_ai"
	}
	t.origin = t.provider + "@" + target.Host + "/" + path.Base(target.Model)
	return t
}
