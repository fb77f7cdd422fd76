package discovery

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// useWindow is how many messages back a call's search is looked for. It keeps the work of a step from growing with
// the conversation.
const useWindow = 32

// uses returns the searches whose tools were first put to use by the latest reply of the step's history. It reads
// only the history, so a door that keeps no state cannot mix up two conversations.
func (s *Search) uses() []UseEvent {
	if !s.step.Preparing {
		return nil // The latest reply's calls have yet to run.
	}
	history := s.step.History[max(len(s.step.History)-useWindow, 0):]
	t := turn{matches: map[string][]string{}}
	for i, m := range history {
		if i > 0 {
			switch before := history[i-1]; {
			case m.Role == binder.RoleUser && before.Role == binder.RoleAssistant && len(before.Calls) == 0:
				t = turn{matches: t.matches} // What the user says next is another need.
			case m.Role == binder.RoleAssistant && before.Role != binder.RoleAssistant:
				t.startReply()
			}
		}
		t.read(m)
	}
	return t.uses
}

// A turn follows the model's searches and calls between one of its answers and the next.
type turn struct {
	calls []binder.Call
	// matches holds the names of the matches that each search loaded, by its call's ID. A call to a companion says
	// nothing about the operation.
	matches map[string][]string
	// added holds the tools that were bound by a search which has not been put to use in an earlier reply.
	added []binder.Change
	// uses are those of the latest reply, and causes holds the ID of each one's search.
	uses   []UseEvent
	causes []string
}

// startReply forgets the searches that have been used. Their other tools are the runners-up, and a later call to
// one of those says nothing about the operation.
func (t *turn) startReply() {
	t.added = slices.DeleteFunc(t.added, func(c binder.Change) bool { return slices.Contains(t.causes, c.Cause) })
	t.uses, t.causes = nil, nil
}

func (t *turn) read(m binder.Message) {
	t.calls = append(t.calls, m.Calls...)
	for _, result := range m.Results {
		if name := t.call(result.CallID).Name; name == portable.RequestTools {
			t.matches[result.CallID] = matchesLoaded(result.Text())
		} else if !result.IsError {
			t.credit(name)
		}
	}
	for _, change := range m.Changes {
		if change.Kind == binder.ChangeAdd && slices.Contains(t.matches[change.Cause], change.Definition.Name) {
			t.added = append(t.added, change)
		}
	}
}

// call returns the latest call that has this ID, as it would be without call_tool.
func (t *turn) call(id string) binder.Call {
	for _, call := range slices.Backward(t.calls) {
		if call.ID == id {
			return direct(call)
		}
	}
	return binder.Call{}
}

// direct returns a call as it would be without call_tool.
func direct(call binder.Call) binder.Call {
	if call.Name == portable.CallTool {
		call.Name, call.Arguments = gjson.Get(call.Arguments, "name").Str, gjson.Get(call.Arguments, "arguments").String()
	}
	return call
}

// credit adds a tool that was called to the use of the search that bound it, if one did.
func (t *turn) credit(wireName string) {
	i := slices.IndexFunc(t.added, func(c binder.Change) bool { return c.Definition.Name == wireName })
	if i < 0 {
		return
	}
	tool := t.added[i]
	t.added = slices.Delete(t.added, i, i+1)
	if known := slices.Index(t.causes, tool.Cause); known >= 0 {
		t.uses[known].ToolIDs = append(t.uses[known].ToolIDs, tool.ToolID)
		return
	}
	arguments := gjson.Parse(t.call(tool.Cause).Arguments)
	use := UseEvent{Operation: arguments.Get("operation").Str, ToolIDs: []string{tool.ToolID}}
	for _, tag := range arguments.Get("tags").Array() {
		use.Tags = append(use.Tags, tag.Str)
	}
	if describes(use.Operation, wireName) {
		t.uses, t.causes = append(t.uses, use), append(t.causes, tool.Cause)
	}
}

// describes reports whether an operation says what is needed, and is not just the name of a tool.
func describes(operation, wireName string) bool {
	operation = strings.TrimSpace(operation)
	return operation != "" && operation != wireName
}
