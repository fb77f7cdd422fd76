package responses

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/protocol"
)

// A stream gathers a response from its events.
type stream struct {
	req      *binder.Request
	speaking string // the index of the item whose text came last
	// done has the items as they were finished. The final event may lack their encrypted reasoning.
	done []placedItem
	// arguments has what the deltas of each call said, by its index.
	arguments map[string]*protocol.Arguments
	final     gjson.Result
	status    string
}

type placedItem struct {
	item
	index string // JSON, and "" if absent
}

func (s *stream) take(event gjson.Result) error {
	index := event.Get("output_index").Raw
	switch kind := event.Get("type").Str; kind {
	case "response.output_text.delta":
		text := event.Get("delta").Str
		if s.speaking != "" && s.speaking != index {
			text = "\n" + text // as replyOf joins them
		}
		s.speaking = index
		protocol.PassText(s.req, text)
	case "response.function_call_arguments.delta":
		s.argumentsAt(index).Add(event.Get("delta").Str)
	case "response.function_call_arguments.done":
		s.argumentsAt(index).Add(event.Get("arguments").Str)
	case "response.output_item.done":
		if err := s.takeItem(placedItem{readItem(event.Get("item")), index}); err != nil {
			return err
		}
	case "response.completed":
		s.final = event.Get("response")
		s.status = s.final.Get("status").Str
	case "response.incomplete", "response.failed":
		s.final, s.status = event.Get("response"), strings.TrimPrefix(kind, "response.")
	}
	if len(s.done) > protocol.MaxStreamedParts || len(s.arguments) > protocol.MaxStreamedParts {
		return protocol.Fail(binder.FaultMalformed, "the reply has too many items")
	}
	return nil
}

func (s *stream) argumentsAt(index string) *protocol.Arguments {
	if s.arguments[index] == nil {
		s.arguments[index] = new(protocol.Arguments)
	}
	return s.arguments[index]
}

// takeItem adds a finished item, unless it repeats one.
func (s *stream) takeItem(next placedItem) error {
	if next.raw == "" {
		return nil
	}
	i := slices.IndexFunc(s.done, next.repeats)
	if i < 0 {
		s.done = append(s.done, next)
		return nil
	}
	first, again := protocol.Canonical(s.done[i].call.Arguments), protocol.Canonical(next.call.Arguments)
	if s.done[i].call.Name != next.call.Name || first != again && first != "" && again != "" {
		return protocol.Fail(binder.FaultMalformed, "the stream repeats a call, and the repeats differ")
	}
	if first == "" { // it had only a placeholder
		s.done[i] = next
	}
	return nil
}

// repeats reports whether two items are one: a call by its index and ID, and any other by its bytes.
func (it placedItem) repeats(other placedItem) bool {
	if it.index != other.index && it.index != "" && other.index != "" {
		return false
	}
	if it.kind != "function_call" || it.call.ID == "" && it.index == "" {
		return it.raw == other.raw
	}
	return other.kind == it.kind && other.call.ID == it.call.ID
}

// items returns the response's items, and a fault if the stream leaves a call in doubt.
func (s *stream) items() (items []item, doubt error) {
	if listed := readItems(s.final.Get("output")); len(listed) > len(s.done) {
		s.done = nil
		for i, it := range listed {
			s.done = append(s.done, placedItem{it, strconv.Itoa(i)})
		}
	}
	for _, it := range s.done {
		if it.kind == "function_call" {
			var err error
			it.call.Arguments, err = s.argumentsOf(it)
			doubt = cmp.Or(doubt, err)
		}
		items = append(items, it.item)
	}
	return items, doubt
}

// argumentsOf returns a call's arguments. Gateways that translate another
// protocol's stream may leave them out of the item, or have them there twice.
func (s *stream) argumentsOf(it placedItem) (string, error) {
	if streamed := s.arguments[it.index]; streamed != nil && protocol.Canonical(it.call.Arguments) == "" {
		return streamed.Text()
	}
	var given protocol.Arguments
	given.Add(it.call.Arguments)
	return given.Text()
}
