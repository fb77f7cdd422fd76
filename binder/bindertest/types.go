package bindertest

import "github.com/toolcrib/toolcrib/binder/bindertest/internal/scripted"

// What a [Script] reads. These are plain values, safe for concurrent reads.
type (
	// A Prompt is a request as the model sees it, the same on every wire: the Tools that are
	// callable at its end, the System text and the Messages. ToolNames lists the tools' names.
	Prompt = scripted.Prompt
	// A Tool is a function's Name, Description and Schema.
	Tool = scripted.Tool
	// A Message has a Role, Text, Calls, Results and a count of Images. However a wire
	// divides them, an assistant's turn is one Message, and so are the results of its calls.
	Message = scripted.Message
	// A Role says whom a [Message] is from.
	Role = scripted.Role
	// A Result answers a [Call]. It has the CallID, the tool's Name, Text, a count of Images, and IsError.
	Result = scripted.Result
)

// What a [Script] answers. These are plain values, safe for concurrent reads.
type (
	// A Reply is one turn of the model, with Text and Calls. Think adds the reasoning that
	// the model expects to get back, and a Fault spoils or replaces the reply.
	Reply = scripted.Reply
	// A Call has an ID, which a Reply may leave empty, a tool's Name, and Arguments as JSON text.
	Call = scripted.Call
	// A Fault is a way in which a provider fails. The zero value is no fault.
	// A fault that a wire cannot have leaves the reply as it is on that wire.
	Fault = scripted.Fault
)

// The roles of messages.
const (
	RoleUser      = scripted.RoleUser
	RoleAssistant = scripted.RoleAssistant
	RoleTool      = scripted.RoleTool   // the results of one turn's calls
	RoleSystem    = scripted.RoleSystem // system or developer text after the conversation's start
)

// The faults that a Reply can carry.
const (
	FaultRejected        = scripted.FaultRejected        // status 400, with the reply's Text as the message
	FaultRateLimit       = scripted.FaultRateLimit       // status 429, with the wait that ServerOptions.RetryAfter sets
	FaultServerError     = scripted.FaultServerError     // status 500
	FaultStall           = scripted.FaultStall           // silence, after a stream's first event, until the client leaves
	FaultCut             = scripted.FaultCut             // a stream ends quietly inside the last call or the text; a body stops short
	FaultStreamError     = scripted.FaultStreamError     // an error event at that same point; status 500 if not streaming
	FaultMalformed       = scripted.FaultMalformed       // the body, or one event in mid-stream, is not JSON
	FaultEmpty           = scripted.FaultEmpty           // a finished reply with nothing in it
	FaultRefusal         = scripted.FaultRefusal         // the model declines, in the reply's Text if it has any
	FaultTokenLimit      = scripted.FaultTokenLimit      // output ends halfway through the last call's arguments, or the text
	FaultNoCallIDs       = scripted.FaultNoCallIDs       // every call has an empty id
	FaultPause           = scripted.FaultPause           // Anthropic's pause_turn or Gemini's CONTINUATION: the next reply continues this one
	FaultObjectArguments = scripted.FaultObjectArguments // Chat only: arguments are an object, not a string

	FaultContextFull  = scripted.FaultContextFull  // the request is too long, in the provider's words
	FaultImageRefused = scripted.FaultImageRefused // an image is refused, in the provider's words; on Responses, with status 200
	FaultPolicy       = scripted.FaultPolicy       // the provider's filter blocks the request, such as with bio_policy on Responses

	FaultQuota          = scripted.FaultQuota          // status 429, with the provider's sign that a retry is no use
	FaultRequestTimeout = scripted.FaultRequestTimeout // status 408, which is worth a retry
	FaultConflict       = scripted.FaultConflict       // status 409, which is worth a retry

	FaultSchemaFailed  = scripted.FaultSchemaFailed  // Anthropic's schema_enforcement_failed or Gemini's MALFORMED_FUNCTION_CALL
	FaultServerTimeout = scripted.FaultServerTimeout // Anthropic only: the stop reason is server_timeout
	FaultUnknownStop   = scripted.FaultUnknownStop   // Anthropic and Gemini: a stop reason that no client knows
)
