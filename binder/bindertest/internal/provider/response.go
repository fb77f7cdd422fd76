package provider

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strconv"

	"github.com/toolcrib/toolcrib/binder/bindertest/internal/scripted"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// Object is a JSON object on its way out.
type Object = map[string]any

// A Response is one reply in both of a wire's forms.
type Response struct {
	Body   Object
	Events []Event
	// Middle is how many events a broken stream delivers: up to the first delta of the last
	// call's arguments, or of the text.
	Middle  int
	Framing Framing
}

// A Framing is how the events of a stream are set apart.
type Framing int

// The framings.
const (
	ServerSentEvents Framing = iota
	GeminiEvents             // server-sent events whose lines end in CRLF
	JSONArray                // what Gemini sends without alt=sse
)

// An Event is a server-sent event. Its name may be empty.
type Event struct {
	name string
	Data []byte
}

// TypedEvent names an event after the type in its data.
func TypedEvent(kind string, data Object) Event {
	data["type"] = kind
	return Event{kind, Encode(data)}
}

// Deltas streams text in pieces through send, and moves the middle into it.
func (r *Response) Deltas(text string, send func(piece string)) {
	r.Middle = len(r.Events)
	parts := Pieces(text)
	if len(parts) > 1 {
		r.Middle++
	}
	for _, piece := range parts {
		send(piece)
	}
}

// Write errors are dropped below: they mean that the client has left.

// WriteBody sends the response whole, or as fault spoils it.
func (r Response) WriteBody(w http.ResponseWriter, fault scripted.Fault) {
	data := Encode(r.Body)
	switch fault {
	case scripted.FaultStall:
		return
	case scripted.FaultCut:
		w.Header().Set("Content-Length", strconv.Itoa(len(data)))
		data = data[:len(data)/2]
	case scripted.FaultMalformed:
		data = data[:len(data)/2]
	}
	WriteJSON(w, http.StatusOK, data)
}

// WriteStream sends the events, or as many as fault lets through.
func (r Response) WriteStream(w http.ResponseWriter, fault scripted.Fault, errorEvent Event) {
	events, middle := r.Events, max(r.Middle, 1)
	switch fault {
	case scripted.FaultStall:
		events = events[:1]
	case scripted.FaultCut:
		events = events[:middle]
	case scripted.FaultStreamError:
		events = append(events[:middle], errorEvent)
	case scripted.FaultMalformed:
		data := events[middle].Data
		events[middle].Data = data[:len(data)/2]
	}
	if r.Framing == JSONArray {
		writeArray(w, events, fault != scripted.FaultStall && fault != scripted.FaultCut)
		return
	}
	ending := "\n\n"
	if r.Framing == GeminiEvents {
		ending = "\r\n\r\n"
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, e := range events {
		if e.name != "" {
			_, _ = fmt.Fprintf(w, "event: %s\n", e.name)
		}
		_, _ = fmt.Fprintf(w, "data: %s%s", e.Data, ending)
		_ = http.NewResponseController(w).Flush()
	}
}

// writeArray streams events as the elements of one JSON array, and closes it if it is whole.
func writeArray(w http.ResponseWriter, events []Event, whole bool) {
	w.Header().Set("Content-Type", "application/json")
	separator := "["
	for _, e := range events {
		_, _ = fmt.Fprintf(w, "%s%s\n", separator, e.Data)
		_ = http.NewResponseController(w).Flush()
		separator = ","
	}
	if whole {
		_, _ = fmt.Fprint(w, "]")
	}
}

// WriteJSON sends a body of JSON.
func WriteJSON(w http.ResponseWriter, status int, data []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(data)
}

// Encode writes JSON as the providers do, without escapes for HTML.
func Encode(v any) []byte { return []byte(plain.JSON(v)) }

// AsObject returns arguments if they are a JSON object, and otherwise an empty one.
func AsObject(arguments string) json.RawMessage {
	raw := bytes.TrimSpace([]byte(arguments))
	if !json.Valid(raw) || raw[0] != '{' {
		return json.RawMessage("{}")
	}
	return raw
}

// ID names a response or one of its items after the request, so that ids are repeatable and
// do not clash in a conversation that moves between servers.
func (r *Request) ID(prefix string) string {
	var d Digest
	for _, s := range r.Segments {
		d = d.Then(s.Key)
	}
	return prefix + d.String()
}

// With returns a copy of base with more fields.
func With(base, fields Object) Object {
	merged := maps.Clone(base)
	maps.Copy(merged, fields)
	return merged
}
