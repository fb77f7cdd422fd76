package chat

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/internal/protocol"
)

// streamedCalls sorts the deltas of a stream into calls.
//
// A delta should name its call by index, but servers leave out the index, the ID
// or both, give every call the same one, and repeat names and arguments. One
// index and ID is always one call. Where a delta could belong to either of two
// calls, the reply is malformed: a guess could run a tool twice, or with another's arguments.
type streamedCalls struct {
	list []*streamedCall
	// latest are the calls of the last chunk that said which calls it meant.
	latest []*streamedCall
	// guessed says that a delta named no call while there were several.
	guessed bool
	chunks  int // how many have had deltas of calls
}

type streamedCall struct {
	index, id, name string // index is JSON, and "" if absent
	chunk           int    // the one that started it
	arguments       protocol.Arguments
	form            protocol.Form // of the finished arguments
	extra           fields
}

// A callDelta is what one chunk says of one call.
type callDelta struct {
	index, id, name, arguments string
	extra                      []gjson.Result // keys and values, in turn
}

func readDelta(v gjson.Result) callDelta {
	var d callDelta
	for key, member := range v.ForEach {
		switch key.Str {
		case "index":
			d.index = protocol.Text(member)
		case "id":
			d.id = member.Str
		case "function":
			d.name, d.arguments = member.Get("name").Str, protocol.Text(member.Get("arguments"))
		case "type":
		default:
			d.extra = append(d.extra, key, member)
		}
	}
	return d
}

// nameless reports whether nothing in d tells which call it belongs to.
func (d callDelta) nameless() bool { return d.index == "" && d.id == "" && d.name == "" }

func (d callDelta) opensObject() bool { return strings.HasPrefix(strings.TrimSpace(d.arguments), "{") }

// take adds the deltas of one chunk.
func (s *streamedCalls) take(list gjson.Result) error {
	var deltas []callDelta
	for _, v := range list.Array() {
		if v.IsObject() {
			deltas = append(deltas, readDelta(v))
		}
	}
	s.chunks++
	var touched []*streamedCall
	for place, d := range deltas {
		if d.nameless() && d.arguments == "" && d.extra == nil {
			continue
		}
		call, err := s.owner(d, s.atPlace(place, len(deltas)), touched)
		if err != nil {
			return err
		}
		if call == nil {
			if len(s.list) == protocol.MaxStreamedParts {
				return protocol.TooMany("calls")
			}
			call = &streamedCall{index: d.index, chunk: s.chunks}
			s.list = append(s.list, call)
		}
		if err := call.add(d); err != nil {
			return err
		}
		if !slices.Contains(touched, call) {
			touched = append(touched, call)
		}
	}
	if s.latest == nil || slices.ContainsFunc(deltas, func(d callDelta) bool { return !d.nameless() }) {
		s.latest = touched
	}
	return nil
}

// atPlace returns the call that a delta's place in its chunk points to, or nil.
// A place tells only if the chunk has one delta for each of the calls in question.
func (s *streamedCalls) atPlace(place, deltas int) *streamedCall {
	if deltas == len(s.latest) {
		return s.latest[place]
	}
	if deltas == len(s.list) {
		return s.list[place]
	}
	return nil
}

// owner returns the call that d adds to, or nil if d starts one. placed is the
// call that its place points to, and touched are those that its chunk has added to.
func (s *streamedCalls) owner(d callDelta, placed *streamedCall, touched []*streamedCall) (*streamedCall, error) {
	sameIndex := func(c *streamedCall) bool { return d.index == "" || c.index == "" || c.index == d.index }
	if call := s.last(func(c *streamedCall) bool { return d.id != "" && c.id == d.id && sameIndex(c) }); call != nil {
		return call, nil
	}
	if d.index != "" {
		return s.ownerByIndex(d), nil
	}
	if len(s.list) == 0 {
		return nil, nil
	}
	if d.name != "" {
		return s.ownerByName(d, placed, touched), nil
	}
	s.guessed = s.guessed || len(s.list) > 1
	if placed != nil {
		return placed, nil
	}
	open := slices.DeleteFunc(slices.Clone(s.latest), func(c *streamedCall) bool { return c.arguments.Closed() })
	switch {
	case len(open) == 1:
		return open[0], nil
	case len(s.latest) == 1:
		return s.latest[0], nil
	}
	return nil, protocol.Ambiguous("has arguments that could belong to more than one call")
}

// ownerByIndex is owner for a delta with an index, whose ID no call at that index has.
func (s *streamedCalls) ownerByIndex(d callDelta) *streamedCall {
	atIndex := func(c *streamedCall) bool { return c.index == d.index }
	call := s.last(atIndex)
	switch {
	case call == nil: // some servers count deltas, not calls
		return s.last(func(c *streamedCall) bool { return d.id != "" && c.id == d.id && (d.name == "" || c.continuedBy(d)) })
	case d.name == "" || call.name == "":
		s.guessed = s.guessed || call != s.list[slices.IndexFunc(s.list, atIndex)] // several calls have this index
		return call
	case call.continuedBy(d): // some servers make up an ID for each delta
		return call
	case d.id != "" && call.id != "":
		return nil // every call has this index
	case call.id == "" && call.followedBy(d):
		return nil // every call has this index, and none has an ID
	}
	return call
}

// ownerByName is owner for a delta with a name, but with no index and no ID that we know.
func (s *streamedCalls) ownerByName(d callDelta, placed *streamedCall, touched []*streamedCall) *streamedCall {
	call := cmp.Or(placed, s.list[len(s.list)-1])
	if call.name != d.name && call.name != "" { // it may go back to an earlier call
		call = s.last(func(c *streamedCall) bool { return c.name == d.name })
	}
	if call == nil || d.id != "" || slices.Contains(touched, call) || call.id == "" && call.arguments.Closed() {
		return nil
	}
	s.guessed = s.guessed || len(s.list) > 1
	return call
}

func (s *streamedCalls) last(match func(*streamedCall) bool) *streamedCall {
	for _, call := range slices.Backward(s.list) {
		if match(call) {
			return call
		}
	}
	return nil
}

// followedBy reports whether d, which has a name, starts another call after c, which has no ID to tell by.
func (c *streamedCall) followedBy(d callDelta) bool {
	if d.name != c.name {
		return true
	}
	if !c.arguments.Closed() || !d.opensObject() {
		return false
	}
	sofar, err := c.arguments.Text()
	return err != nil || !protocol.FormOf(sofar).Empty() && !protocol.SameArguments(sofar, d.arguments)
}

// continuedBy reports whether d can only be more of c's unfinished arguments.
func (c *streamedCall) continuedBy(d callDelta) bool {
	return d.name == c.name && c.arguments.Begun() && !c.arguments.Closed() && d.arguments != "" && !d.opensObject()
}

func (c *streamedCall) add(d callDelta) error {
	c.id = cmp.Or(c.id, d.id)
	switch {
	case d.name == "" || d.name == c.name:
	case c.name != "" && c.arguments.Begun() || len(c.name) > portable.MaxNameLen:
		return protocol.Ambiguous("gives one call two names")
	case strings.HasPrefix(d.name, c.name): // the name so far, and more
		c.name = d.name
	default:
		c.name += d.name
	}
	c.arguments.Add(d.arguments)
	for pair := range slices.Chunk(d.extra, 2) {
		c.extra.take(pair[0].Str, pair[1])
	}
	return nil
}

// finish returns the JSON of each call, and a fault if the stream leaves one in
// doubt. An index at which nothing was said is no call.
func (s *streamedCalls) finish() (calls []string, doubt error) {
	s.list = slices.DeleteFunc(s.list, func(c *streamedCall) bool { return c.id == "" && c.name == "" && !c.arguments.Begun() })
	for i, c := range s.list {
		arguments, err := c.arguments.Text()
		if len(s.list) > 1 {
			c.form = protocol.FormOf(arguments)
		}
		switch {
		case slices.ContainsFunc(s.list[:i], c.mayRepeat):
			err = protocol.Ambiguous("has two calls that may be one call sent twice")
		case c.name == "":
			err = protocol.Ambiguous("has a call without a name")
		case s.guessed && !c.arguments.Closed() && c.arguments.Begun():
			err = protocol.Ambiguous("does not say which call its arguments belong to")
		}
		doubt = cmp.Or(doubt, err)
		calls = append(calls, c.extra.object(`"id":`+plain.JSON(c.id)+`,"type":"function","function":{"name":`+
			plain.JSON(c.name)+`,"arguments":`+plain.JSON(arguments)+`}`))
	}
	return calls, doubt
}

// mayRepeat reports whether c could be an earlier call, or the rest of it, sent again.
func (c *streamedCall) mayRepeat(earlier *streamedCall) bool {
	labelledAlike := (c.index == "") == (earlier.index == "") && (c.id == "") == (earlier.id == "")
	switch {
	case c.name != earlier.name || c.chunk == earlier.chunk:
		return false
	case labelledAlike && c.index != earlier.index:
		return false
	case labelledAlike && c.id != earlier.id: // a server that makes up an ID for each delta leaves the earlier one unfinished
		return c.index != "" && c.arguments.Begun() && !earlier.arguments.Closed()
	}
	return c.form.MayBe(earlier.form)
}
