package bindertest

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
)

// A Script plays the model. It is called once for each request that is accepted, retries
// included, and concurrently if requests are concurrent. It must not modify the Prompt.
type Script func(Prompt) Reply

// Replies returns a Script that gives the replies in order. After the last, each request
// fails with an error that clients do not retry. The Script is safe for concurrent use.
func Replies(replies ...Reply) Script {
	replies = slices.Clone(replies)
	var asked atomic.Int64
	return func(Prompt) Reply {
		n := int(asked.Add(1))
		if n > len(replies) {
			return Reply{
				Fault: FaultRejected,
				Text:  fmt.Sprintf("bindertest: the script ran out: this is request %d, and it has replies for %d", n, len(replies)),
			}
		}
		return replies[n-1]
	}
}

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

// Say returns a Reply that is only text.
func Say(text string) Reply { return Reply{Text: text} }

// Use returns a Reply that calls one tool.
func Use(name, argumentsJSON string) Reply {
	return Reply{Calls: []Call{{Name: name, Arguments: argumentsJSON}}}
}

// A Fault is a way in which a provider fails. The zero value is no fault.
// A fault that a wire cannot have leaves the reply as it is on that wire.
type Fault string

// The faults that a Reply can carry.
const (
	FaultRejected        Fault = "rejected"         // status 400, with the reply's Text as the message
	FaultRateLimit       Fault = "rate limit"       // status 429, with the wait that ServerOptions.RetryAfter sets
	FaultServerError     Fault = "server error"     // status 500
	FaultStall           Fault = "stall"            // silence, after a stream's first event, until the client leaves
	FaultCut             Fault = "cut"              // a stream ends quietly inside the last call or the text; a body stops short
	FaultStreamError     Fault = "stream error"     // an error event at that same point; status 500 if not streaming
	FaultMalformed       Fault = "malformed"        // the body, or one event in mid-stream, is not JSON
	FaultEmpty           Fault = "empty"            // a finished reply with nothing in it
	FaultRefusal         Fault = "refusal"          // the model declines, in the reply's Text if it has any
	FaultTokenLimit      Fault = "token limit"      // output ends halfway through the last call's arguments, or the text
	FaultNoCallIDs       Fault = "no call ids"      // every call has an empty id
	FaultPause           Fault = "pause"            // Anthropic's pause_turn or Gemini's CONTINUATION: the next reply continues this one
	FaultObjectArguments Fault = "object arguments" // Chat only: arguments are an object, not a string

	FaultContextFull  Fault = "context full"  // the request is too long, in the provider's words
	FaultImageRefused Fault = "image refused" // an image is refused, in the provider's words; on Responses, with status 200
	FaultPolicy       Fault = "policy"        // the provider's filter blocks the request, such as with bio_policy on Responses

	FaultQuota          Fault = "quota"           // status 429, with the provider's sign that a retry is no use
	FaultRequestTimeout Fault = "request timeout" // status 408, which is worth a retry
	FaultConflict       Fault = "conflict"        // status 409, which is worth a retry

	FaultSchemaFailed  Fault = "schema failed"  // Anthropic's schema_enforcement_failed or Gemini's MALFORMED_FUNCTION_CALL
	FaultServerTimeout Fault = "server timeout" // Anthropic only: the stop reason is server_timeout
	FaultUnknownStop   Fault = "unknown stop"   // Anthropic and Gemini: a stop reason that no client knows
)

// breaksTransit reports whether a reply begins, and does not arrive whole.
func (f Fault) breaksTransit() bool {
	return f == FaultStall || f == FaultCut || f == FaultStreamError || f == FaultMalformed
}

// shaped returns a copy of r with the content that its fault leaves.
func (r Reply) shaped() Reply {
	r.Calls = slices.Clone(r.Calls)
	switch r.Fault {
	case FaultEmpty, FaultPolicy:
		return Reply{Fault: r.Fault}
	case FaultRefusal:
		r.Calls = nil
		if r.Text == "" {
			r.Text = refusalText
		}
	case FaultTokenLimit:
		last := &r.Text
		if len(r.Calls) > 0 {
			last = &r.Calls[len(r.Calls)-1].Arguments
		}
		*last, _ = halves(*last)
	}
	return r
}

// What the stand-in model says of its own accord.
const (
	refusalText  = "I can't help with that."
	thinkingText = "Working out what to do next."
)

// halves splits s in the middle, between characters.
func halves(s string) (first, second string) {
	for i := range s {
		if i >= len(s)/2 {
			return s[:i], s[i:]
		}
	}
	return "", s
}

// pieces splits s into the non-empty deltas of a stream.
func pieces(s string) []string {
	first, second := halves(s)
	return slices.DeleteFunc([]string{first, second}, func(p string) bool { return p == "" })
}

// callNumbers hands out call ids. It is safe for concurrent use.
type callNumbers struct{ last atomic.Int64 }

// assign fills in the ids of r's calls. It skips ids in the prompt, which may come from
// another process.
func (c *callNumbers) assign(r Reply, prefix string, p Prompt) {
	used := map[string]bool{}
	for _, m := range append(slices.Clip(p.Messages), Message{Calls: r.Calls}) {
		for _, call := range m.Calls {
			used[call.ID] = true
		}
	}
	for i := range r.Calls {
		call := &r.Calls[i]
		if r.Fault == FaultNoCallIDs {
			call.ID = ""
			continue
		}
		for call.ID == "" {
			if id := fmt.Sprint(prefix, c.last.Add(1)); !used[id] {
				call.ID = id
			}
		}
	}
}

// output is the text that the model is billed for producing.
func (r Reply) output() string {
	var b strings.Builder
	if r.Think {
		b.WriteString(thinkingText)
	}
	b.WriteString(r.Text)
	for _, call := range r.Calls {
		b.WriteString(call.Name + call.Arguments)
	}
	return b.String()
}
