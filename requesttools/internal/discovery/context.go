package discovery

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/selector"
)

// contextWindow is how many messages back the context is looked for. It keeps the work of a step from growing with
// the conversation.
const contextWindow = 128

// A Question is what a search or a preload asks of a selector.
type Question struct {
	selector.Query
	Preload bool
}

// Ask puts the question to a selector.
func (q Question) Ask(ctx context.Context, sel *selector.Selector) (selector.Result, error) {
	if q.Preload {
		return sel.Preload(ctx, q.Query)
	}
	return sel.Select(ctx, q.Query)
}

// Key is a fingerprint of the question, apart from its limits and filters.
func (q Question) Key() string {
	parts := []string{
		strconv.FormatBool(q.Preload), strconv.FormatBool(q.Context.ChangesAreDear), strconv.Itoa(q.GroupPage),
		q.Text, q.Context.Message, q.Context.Reply, strconv.Itoa(len(q.Tags)),
	}
	parts = append(parts, q.Tags...)
	for _, tool := range q.Context.Called {
		parts = append(parts, tool.ID())
	}
	return digest.Of(parts...)
}

// question returns the caller's question for a text, in the context of the calls so far.
func (s *Search) question(text string, tags []string) Question {
	q := selector.Query{Text: text, Tags: tags, Limit: s.opts.MaxPerRequest, MaxTokens: s.opts.MaxTokens, Visible: s.offer.Visible}
	if len(s.offer.Pinned) > 0 {
		q.Free = s.pinned
	}
	q.Context.Called = s.called()
	q.Context.ChangesAreDear = s.step.Mode == binder.ModeAppend || s.door.AppRuns && s.step.Mode == binder.ModeDeferred
	return Question{Query: q}
}

func (s *Search) recent() []binder.Message {
	return s.step.History[max(len(s.step.History)-contextWindow, 0):]
}

// toolOfTask returns the tool that a call names, or nil if it is unknown or pinned. A pinned tool, such as an agent's
// own shell, never has to be found, and says nothing of the task.
func (s *Search) toolOfTask(call binder.Call) *catalog.Entry {
	if tool := s.offer.Catalog.Named(direct(call).Name); tool != nil && !s.pinned(tool) {
		return tool
	}
	return nil
}

// called returns the tools that the model has called lately for its task, oldest first.
func (s *Search) called() (tools []*catalog.Entry) {
	for _, m := range slices.Backward(s.recent()) {
		for _, call := range slices.Backward(m.Calls) {
			if tool := s.toolOfTask(call); tool != nil && len(tools) < selector.MaxCalled {
				tools = append(tools, tool)
			}
		}
		if len(tools) == selector.MaxCalled {
			break
		}
	}
	slices.Reverse(tools)
	return tools
}

// lastSaid returns what one side said last in a history, and the history before that. Messages in a row count as one.
func lastSaid(history []binder.Message, role binder.Role) (text string, before []binder.Message) {
	var texts []string
	end := len(history)
	for ; end > 0 && (history[end-1].Role == role || history[end-1].Role == binder.RoleChange && texts != nil); end-- {
		if text := history[end-1].Text(); text != "" {
			texts = append(texts, text)
		}
	}
	slices.Reverse(texts)
	return strings.Join(texts, "\n\n"), history[:end]
}

// previousMessage returns the last thing that the user said in a history.
func previousMessage(history []binder.Message) string {
	for len(history) > 0 {
		text, before := lastSaid(history, binder.RoleUser)
		if text != "" || len(before) == 0 {
			return text
		}
		history = before[:len(before)-1]
	}
	return ""
}
