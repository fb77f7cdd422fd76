package chat

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/internal/openai"
)

// A stream builds from chunks the completion that a request without streaming would get.
type stream struct {
	completion
	req    *wire.Request
	fields fields
	calls  streamedCalls
	// summary is the list of calls in the whole message that some servers put in a last chunk.
	summary gjson.Result
}

func (s *stream) takeChunk(chunk gjson.Result) error {
	choice, err := s.take(chunk)
	if err != nil {
		return err
	}
	if choice.finish != "" {
		s.summary = choice.message.Get("tool_calls")
	}
	if !choice.delta.IsObject() {
		return nil
	}
	for key, v := range choice.delta.ForEach {
		switch key.Str {
		case "role", "channel": // these are repeated, not continued
		case "tool_calls":
			if err := s.calls.take(v); err != nil {
				return err
			}
		case "content":
			protocol.PassText(s.req, openai.ContentText(v))
			s.fields.take(key.Str, v)
		default:
			s.fields.take(key.Str, v)
		}
	}
	return nil
}

// finishMessage sets the completion's message. It returns a fault if the stream leaves a call in doubt.
func (s *stream) finishMessage() error {
	calls, doubt := s.calls.finish()
	if len(calls) == 0 {
		calls = protocol.Elements(s.summary)
	}
	s.message = gjson.Parse(s.fields.object(`"role":"assistant","tool_calls":` + protocol.Array(calls)))
	return doubt
}

// fields gathers an object's members from deltas, known to us or not. Strings
// and lists grow, and any other value replaces the one before.
type fields []*field

type field struct {
	key   string
	last  gjson.Result
	text  strings.Builder
	items []string
}

func (fs *fields) take(key string, v gjson.Result) {
	i := slices.IndexFunc(*fs, func(f *field) bool { return f.key == key })
	if v.Type == gjson.Null || i < 0 && len(*fs) == protocol.MaxStreamedParts {
		return
	}
	if i < 0 {
		i, *fs = len(*fs), append(*fs, &field{key: key})
	}
	f := (*fs)[i]
	f.last = v
	f.text.WriteString(v.Str)
	f.items = append(f.items, protocol.Elements(v)...)
}

// object returns the JSON object that has the members lead and then fs.
func (fs fields) object(lead string) string {
	members := []string{lead}
	for _, f := range fs {
		members = append(members, plain.JSON(f.key)+":"+f.value())
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (f *field) value() string {
	switch text := f.text.String(); {
	case f.items != nil && text != "": // content that began as a list of parts, and went on as text
		return protocol.Array(append(f.items, `{"type":"text","text":`+plain.JSON(text)+`}`))
	case f.items != nil:
		return protocol.Array(f.items)
	case text != "":
		return plain.JSON(text)
	}
	return f.last.Raw
}
