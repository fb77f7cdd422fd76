package scripted

// A Reply is one turn of the model. It is a plain value, safe for concurrent reads.
type Reply struct {
	Text  string
	Calls []Call
	// Think adds what a reasoning model expects to get back: a reasoning item with
	// encrypted content on Responses, a signed thinking block on Anthropic, a thought
	// and a signature on Gemini, and reasoning_content with a non-standard extra_content
	// field on Chat.
	Think bool
	// Fault, if set, spoils or replaces the reply.
	Fault Fault
}

// A Call is the model's call to a tool. It is a plain value, safe for concurrent reads.
type Call struct {
	// ID may be left empty in a Reply. The call then gets the next number that neither an
	// earlier reply nor the request has used.
	ID string
	// Name need not be a declared tool, since models guess.
	Name string
	// Arguments is JSON text, sent as it is even if invalid. Gemini and an unstreamed
	// Anthropic message can only hold an object, so there anything else becomes {}.
	Arguments string
}

// A Fault is a way in which a provider fails. The zero value is no fault.
// A fault that a wire cannot have leaves the reply as it is on that wire.
type Fault string

// The faults, which package bindertest describes.
const (
	FaultRejected        Fault = "rejected"
	FaultRateLimit       Fault = "rate limit"
	FaultServerError     Fault = "server error"
	FaultStall           Fault = "stall"
	FaultCut             Fault = "cut"
	FaultStreamError     Fault = "stream error"
	FaultMalformed       Fault = "malformed"
	FaultEmpty           Fault = "empty"
	FaultRefusal         Fault = "refusal"
	FaultTokenLimit      Fault = "token limit"
	FaultNoCallIDs       Fault = "no call ids"
	FaultPause           Fault = "pause"
	FaultObjectArguments Fault = "object arguments"

	FaultContextFull  Fault = "context full"
	FaultImageRefused Fault = "image refused"
	FaultPolicy       Fault = "policy"

	FaultQuota          Fault = "quota"
	FaultRequestTimeout Fault = "request timeout"
	FaultConflict       Fault = "conflict"

	FaultSchemaFailed  Fault = "schema failed"
	FaultServerTimeout Fault = "server timeout"
	FaultUnknownStop   Fault = "unknown stop"
)
