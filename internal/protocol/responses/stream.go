package responses

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/protocol"
)

// A stream gathers a response from its events.
//
// A call's arguments come three times: in deltas, in its finished item, and in the
// final event. Gateways that translate another protocol may leave out any of
// these, or have the arguments twice in one. The copies that are whole must agree.
type stream struct {
	req      *wire.Request
	speaking string // the index of the item whose text came last
	// open has the calls that have begun, and are not finished.
	open []*openCall
	// done has the items as they were finished. The final event may lack their encrypted reasoning.
	done   []placedItem
	final  gjson.Result
	status string
	doubt  error // the first reason to doubt a call
}

type placedItem struct {
	item
	index string // JSON, and "" if absent
}

// An openCall has what its first event said of it, and what deltas have added.
type openCall struct {
	placedItem
	arguments protocol.Arguments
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
	case "response.output_item.added":
		s.begin(placedItem{readItem(event.Get("item")), index})
	case "response.function_call_arguments.delta":
		s.addArguments(event.Get("item_id").Str, index, event.Get("delta").Str)
	case "response.function_call_arguments.done":
		s.addArguments(event.Get("item_id").Str, index, event.Get("arguments").Str)
	case "response.output_item.done":
		s.finish(placedItem{readItem(event.Get("item")), index})
	case "response.completed":
		s.final = event.Get("response")
		s.status = s.final.Get("status").Str
	case "response.incomplete", "response.failed":
		s.final, s.status = event.Get("response"), strings.TrimPrefix(kind, "response.")
	}
	if len(s.done)+len(s.open) > protocol.MaxStreamedParts {
		return protocol.TooMany("items")
	}
	return nil
}

func (s *stream) note(doubt error) { s.doubt = cmp.Or(s.doubt, doubt) }

// begin opens a call, unless it is open already.
func (s *stream) begin(it placedItem) {
	isOpen := slices.ContainsFunc(s.open, func(c *openCall) bool { return it.repeats(c.placedItem) })
	if it.isCall() && !isOpen {
		s.open = append(s.open, &openCall{placedItem: it})
	}
}

// openFor returns the open calls that an event could mean: those with its item's
// ID, or else those at its index. Some gateways give each event a new ID.
func (s *stream) openFor(id, index string) []*openCall {
	var sameID, sameIndex []*openCall
	for _, c := range s.open {
		switch {
		case id != "" && c.id == id && (index == "" || c.index == "" || c.index == index):
			sameID = append(sameID, c)
		case index != "" && c.index == index, index == "" && (id == "" || c.id == ""):
			sameIndex = append(sameIndex, c)
		}
	}
	if sameID != nil {
		return sameID
	}
	return sameIndex
}

func (s *stream) addArguments(id, index, fragment string) {
	switch calls := s.openFor(id, index); len(calls) {
	case 0:
		c := &openCall{placedItem: placedItem{item{id: id}, index}}
		c.arguments.Add(fragment)
		s.open = append(s.open, c)
	case 1:
		calls[0].arguments.Add(fragment)
	default:
		s.note(protocol.Ambiguous("has arguments that could belong to more than one call"))
	}
}

// finish adds a finished item, unless it repeats one.
func (s *stream) finish(next placedItem) {
	if next.raw == "" {
		return
	}
	if next.isCall() {
		s.settle(&next)
	}
	if i := slices.IndexFunc(s.done, next.repeats); i < 0 {
		s.done = append(s.done, next)
	} else if next.isCall() {
		s.merge(&s.done[i].call, next.call)
	}
}

// settle gives a finished call one copy of its arguments, and closes it.
func (s *stream) settle(it *placedItem) {
	var given protocol.Arguments
	given.Add(it.call.Arguments)
	text, err := given.Text()
	it.call.Arguments = text
	s.note(err)

	open := s.takeOpen(*it)
	if open == nil {
		return
	}
	streamed, err := open.arguments.Text()
	if protocol.FormOf(text).Empty() { // otherwise we can do without the deltas
		s.note(err)
	}
	s.merge(&it.call, wire.Call{Name: it.call.Name, Arguments: cmp.Or(streamed, open.call.Arguments)})
}

// takeOpen removes and returns the open call that it finishes, or nil.
func (s *stream) takeOpen(it placedItem) *openCall {
	meant := s.openFor(it.id, it.index)
	i := slices.IndexFunc(s.open, func(c *openCall) bool {
		if c.call.ID != "" && (c.id == "" || c.id != it.id) {
			return it.repeats(c.placedItem)
		}
		return slices.Contains(meant, c)
	})
	if i < 0 {
		return nil
	}
	open := s.open[i]
	s.open = slices.Delete(s.open, i, i+1)
	return open
}

// merge gives call the arguments of another copy of it, if that has more of them.
func (s *stream) merge(call *wire.Call, again wire.Call) {
	had, now := protocol.FormOf(call.Arguments), protocol.FormOf(again.Arguments)
	switch {
	case call.Name != again.Name || !had.MayBe(now):
		s.note(protocol.RepeatsDiffer())
	case now.Whole && !had.Whole, had.Empty() && !now.Empty():
		call.Arguments = again.Arguments
	}
}

// repeats reports whether two items are one: a call by its index and ID, and any other by its bytes.
func (it placedItem) repeats(other placedItem) bool {
	if it.index != other.index && it.index != "" && other.index != "" {
		return false
	}
	if !it.isCall() || it.call.ID == "" && it.index == "" {
		return it.raw == other.raw
	}
	return other.isCall() && other.call.ID == it.call.ID
}

// items returns the response's items, and a fault if the stream leaves a call in doubt.
func (s *stream) items() ([]item, error) {
	var finished, listed []item
	for _, it := range s.done {
		finished = append(finished, it.item)
	}
	output := readItems(s.final.Get("output"))
	if len(output) > protocol.MaxStreamedParts {
		return output, protocol.TooMany("items")
	}
	for i, it := range output {
		placed := placedItem{it, strconv.Itoa(i)}
		if it.isCall() {
			s.settle(&placed)
		}
		listed = append(listed, placed.item)
	}
	items, others := finished, listed
	if extraCalls := len(callsOf(listed)) - len(callsOf(finished)); extraCalls > 0 || extraCalls == 0 && len(listed) > len(finished) {
		items, others = listed, finished
	}
	s.mergeLists(callsOf(items), callsOf(others))
	return items, s.doubt
}

// mergeLists merges each of calls with its copy among others. An open call that is not among them is in doubt.
func (s *stream) mergeLists(calls, others []*wire.Call) {
	withID := func(list []*wire.Call, id string) []*wire.Call {
		return slices.DeleteFunc(slices.Clone(list), func(c *wire.Call) bool { return c.ID != id })
	}
	for _, call := range calls {
		if copies := withID(others, call.ID); len(copies) == 1 && len(withID(calls, call.ID)) == 1 {
			s.merge(call, *copies[0])
		}
	}
	for _, c := range s.open {
		if c.isCall() && len(withID(calls, c.call.ID)) == 0 {
			s.note(protocol.Ambiguous("starts a call and never finishes it"))
		}
	}
}

// callsOf returns the calls among items, to be changed in place.
func callsOf(items []item) []*wire.Call {
	var calls []*wire.Call
	for i := range items {
		if items[i].isCall() {
			calls = append(calls, &items[i].call)
		}
	}
	return calls
}
