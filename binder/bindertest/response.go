package bindertest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// object is a JSON object on its way out.
type object = map[string]any

// A response is one reply in both of a wire's forms.
type response struct {
	body   object
	events []event
	// middle is how many events a broken stream delivers: up to the first delta of the last
	// call's arguments, or of the text.
	middle  int
	framing framing
}

// A framing is how the events of a stream are set apart.
type framing int

const (
	serverSentEvents framing = iota
	geminiEvents             // server-sent events whose lines end in CRLF
	jsonArray                // what Gemini sends without alt=sse
)

// An event is a server-sent event. Its name may be empty.
type event struct {
	name string
	data []byte
}

// typedEvent names an event after the type in its data.
func typedEvent(kind string, data object) event {
	data["type"] = kind
	return event{kind, encode(data)}
}

// deltas streams text in pieces through send, and moves the middle into it.
func (r *response) deltas(text string, send func(piece string)) {
	r.middle = len(r.events)
	parts := pieces(text)
	if len(parts) > 1 {
		r.middle++
	}
	for _, piece := range parts {
		send(piece)
	}
}

// Write errors are dropped below: they mean that the client has left.

func (r response) writeBody(w http.ResponseWriter, fault Fault) {
	data := encode(r.body)
	switch fault {
	case FaultStall:
		return
	case FaultCut:
		w.Header().Set("Content-Length", strconv.Itoa(len(data)))
		data = data[:len(data)/2]
	case FaultMalformed:
		data = data[:len(data)/2]
	}
	writeJSON(w, http.StatusOK, data)
}

func (r response) writeStream(w http.ResponseWriter, fault Fault, errorEvent event) {
	events, middle := r.events, max(r.middle, 1)
	switch fault {
	case FaultStall:
		events = events[:1]
	case FaultCut:
		events = events[:middle]
	case FaultStreamError:
		events = append(events[:middle], errorEvent)
	case FaultMalformed:
		data := events[middle].data
		events[middle].data = data[:len(data)/2]
	}
	if r.framing == jsonArray {
		writeArray(w, events, fault != FaultStall && fault != FaultCut)
		return
	}
	ending := "\n\n"
	if r.framing == geminiEvents {
		ending = "\r\n\r\n"
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, e := range events {
		if e.name != "" {
			_, _ = fmt.Fprintf(w, "event: %s\n", e.name)
		}
		_, _ = fmt.Fprintf(w, "data: %s%s", e.data, ending)
		_ = http.NewResponseController(w).Flush()
	}
}

// writeArray streams events as the elements of one JSON array, and closes it if it is whole.
func writeArray(w http.ResponseWriter, events []event, whole bool) {
	w.Header().Set("Content-Type", "application/json")
	separator := "["
	for _, e := range events {
		_, _ = fmt.Fprintf(w, "%s%s\n", separator, e.data)
		_ = http.NewResponseController(w).Flush()
		separator = ","
	}
	if whole {
		_, _ = fmt.Fprint(w, "]")
	}
}

func writeJSON(w http.ResponseWriter, status int, data []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(data)
}

// encode writes JSON as the providers do, without escapes for HTML.
func encode(v any) []byte { return []byte(plain.JSON(v)) }

// asObject returns arguments if they are a JSON object, and otherwise an empty one.
func asObject(arguments string) json.RawMessage {
	raw := bytes.TrimSpace([]byte(arguments))
	if !json.Valid(raw) || raw[0] != '{' {
		return json.RawMessage("{}")
	}
	return raw
}

// id names a response or one of its items after the request, so that ids are repeatable and
// do not clash in a conversation that moves between servers.
func (r *request) id(prefix string) string {
	var d digest
	for _, s := range r.segments {
		d = d.then(s.key)
	}
	return prefix + d.String()
}

// createdAt is the time on every OpenAI response.
const createdAt = 1_800_000_000

func openAIPolicy(r *request) cachePolicy {
	if version(r.model, "gpt-") >= 506 {
		return automaticBilled
	}
	return automatic
}
