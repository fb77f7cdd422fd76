package anthropic

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/protocol"
)

// A stream builds from events the response that a request without streaming would get.
type stream struct {
	response
	req     *wire.Request
	growing []*growingBlock // by index
	ended   bool
}

// A growingBlock is a block as it started, and what deltas have added to it.
type growingBlock struct {
	start                     gjson.Result
	text, thinking, signature strings.Builder
	input                     protocol.Arguments
	citations                 []string
	compaction                gjson.Result // the last delta of that kind
	stopped                   bool
}

func (s *stream) takeEvent(event gjson.Result) error {
	switch event.Get("type").Str {
	case "message_start":
		message := event.Get("message")
		s.response, s.growing = response{}, nil
		s.take(message, message.Get("usage"))
		for _, start := range message.Get("content").Array() {
			s.growing = append(s.growing, &growingBlock{start: start})
		}
	case "message_delta":
		s.take(event.Get("delta"), event.Get("usage"))
	case "message_stop":
		s.ended = true
	case "content_block_start":
		return s.startBlock(event.Get("index"), event.Get("content_block"))
	case "content_block_delta":
		i, err := s.indexOf(event)
		if err != nil {
			return err
		}
		delta := event.Get("delta")
		if !event.Get("index").Exists() && delta.Get("partial_json").Str != "" && slices.ContainsFunc(s.growing[:i], (*growingBlock).awaitsInput) {
			return protocol.Ambiguous("has arguments that could belong to more than one call")
		}
		s.growing[i].add(delta, s.req)
	case "content_block_stop":
		i, err := s.indexOf(event)
		if err != nil {
			return err
		}
		s.growing[i].stopped = true
		if event.Get("incomplete").Bool() { // it was cut off, and the next block takes its index
			s.growing = s.growing[:i]
		}
	}
	return nil
}

func (s *stream) startBlock(index, start gjson.Result) error {
	next := len(s.growing)
	i := next
	if index.Exists() {
		i = int(index.Int())
	}
	again := i // where the block would be if it had started before
	if !index.Exists() {
		again = next - 1
	}
	if again >= 0 && again < next && s.growing[again].isRestartedBy(start) {
		s.growing[again].input.Add(startingInput(start))
		return nil
	}
	switch {
	case i != next || !start.IsObject():
		return protocol.Fail(wire.FaultMalformed, fmt.Sprintf("the stream starts block %d where block %d is due", i, next))
	case next == protocol.MaxStreamedParts:
		return protocol.TooMany("blocks")
	}
	b := &growingBlock{start: start}
	b.input.Add(startingInput(start))
	s.growing = append(s.growing, b)
	return nil
}

// isRestartedBy reports whether start has the ID and name of b, and so is the same call.
func (b *growingBlock) isRestartedBy(start gjson.Result) bool {
	id := start.Get("id").Str
	return id != "" && id == b.start.Get("id").Str && start.Get("name").Str == b.start.Get("name").Str
}

// awaitsInput reports whether b is a call whose arguments may be still to come.
func (b *growingBlock) awaitsInput() bool {
	return !b.stopped && !b.input.Closed() && b.start.Get("type").Str == "tool_use"
}

// startingInput returns the arguments that a block starts with, which are usually an empty stand-in.
func startingInput(start gjson.Result) string {
	if input := start.Get("input"); protocol.IsSet(input) {
		return input.Raw
	}
	return ""
}

// indexOf returns the index of the block that an event is about. Without one, that is the last block.
func (s *stream) indexOf(event gjson.Result) (int, error) {
	i := len(s.growing) - 1
	if index := event.Get("index"); index.Exists() {
		i = int(index.Int())
	}
	if i < 0 || i >= len(s.growing) {
		return 0, protocol.Fail(wire.FaultMalformed, fmt.Sprintf("the stream adds to block %d, which it has not started", i))
	}
	return i, nil
}

func (b *growingBlock) add(delta gjson.Result, req *wire.Request) {
	switch delta.Get("type").Str {
	case "text_delta":
		text := delta.Get("text").Str
		b.text.WriteString(text)
		protocol.PassText(req, text)
	case "thinking_delta":
		b.thinking.WriteString(delta.Get("thinking").Str)
	case "signature_delta":
		b.signature.WriteString(delta.Get("signature").Str)
	case "input_json_delta":
		b.input.Add(delta.Get("partial_json").Str)
	case "citations_delta":
		if citation := delta.Get("citation"); citation.IsObject() {
			b.citations = append(b.citations, citation.Raw)
		}
	case "compaction_delta":
		b.compaction = delta
	}
}

// finish puts the blocks into the response. It returns a fault if the stream leaves a call in doubt.
func (s *stream) finish() (doubt error) {
	var e protocol.Editor
	var calls []wire.Call
	for _, growing := range s.growing {
		b, err := growing.block(&e)
		s.blocks = append(s.blocks, b)
		if b.kind == "tool_use" {
			calls, doubt = append(calls, b.call), cmp.Or(doubt, err)
		}
	}
	if e.Err() != nil {
		return protocol.Broken(e.Err())
	}
	return cmp.Or(doubt, protocol.CheckDistinct(calls))
}

// block returns the whole block. One that got no delta keeps its bytes.
func (b *growingBlock) block(e *protocol.Editor) (block, error) {
	raw := b.start.Raw
	extend := func(key string, more *strings.Builder) {
		if more.Len() > 0 {
			raw = e.SetString(raw, key, b.start.Get(key).Str+more.String())
		}
	}
	extend("text", &b.text)
	extend("thinking", &b.thinking)
	extend("signature", &b.signature)
	if b.citations != nil {
		raw = e.Set(raw, "citations", protocol.Array(append(protocol.Elements(b.start.Get("citations")), b.citations...)))
	}
	for _, key := range []string{"content", "encrypted_content"} {
		if v := b.compaction.Get(key); v.Exists() {
			raw = e.Set(raw, key, v.Raw)
		}
	}
	arguments, err := b.input.Text()
	if _, broken := plain.ParseObject(arguments); broken == nil {
		raw = e.Set(raw, "input", strings.TrimSpace(arguments))
	}
	whole := readBlock(gjson.Parse(raw))
	if arguments != "" {
		whole.call.Arguments = arguments // even if they are broken: the tool must not run on {}
	}
	return whole, err
}
