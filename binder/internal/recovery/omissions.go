package recovery

import (
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/binder/internal/transcript"
	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/digest"
)

// Omissions are what requests leave out, because a model refused it or had no
// room for it. The history itself keeps everything. The slices are replaced,
// never modified, so that a copy is independent.
type omissions struct {
	// Model is a digest of the API and the model. Another model is sent everything again.
	Model string        `json:"model,omitempty"`
	Tools []omittedTool `json:"tools,omitempty"`
	// Retried are the tools that have been let back, until a request with them is answered.
	Retried []omittedTool   `json:"retried,omitempty"`
	Results []omittedResult `json:"results,omitempty"`
	Images  []omittedImage  `json:"images,omitempty"`
	// Messages counts the oldest messages, tool changes aside, and Summary is the app's summary of them.
	Messages int    `json:"messages,omitempty"`
	Summary  string `json:"summary,omitempty"`
}

func modelDigest(w wire.Wire) string { return digest.Of(w.API, w.Model) }

// An omittedResult is known by its size as well as its call, since some servers repeat IDs.
type omittedResult struct {
	CallID string `json:"call_id"`
	Bytes  int    `json:"bytes"`
	// Summary is the app's summary of it, if it gave one.
	Summary string `json:"summary,omitempty"`
}

// resultKey is what tells one omitted result from another.
type resultKey struct {
	callID string
	bytes  int
}

func keyOfResult(r wire.Result) resultKey { return resultKey{r.CallID, transcript.PartsSize(r.Parts)} }

func (o *omissions) resultsByKey() map[resultKey]omittedResult {
	results := make(map[resultKey]omittedResult, len(o.Results))
	for _, r := range o.Results {
		results[resultKey{r.CallID, r.Bytes}] = r
	}
	return results
}

// forgetOthers forgets the results that are not among messages, whose IDs later calls may get.
func (o *omissions) forgetOthers(messages []wire.Message) {
	kept := map[resultKey]bool{}
	for _, m := range messages {
		for _, r := range m.Results {
			kept[keyOfResult(r)] = true
		}
	}
	o.Results = slices.DeleteFunc(slices.Clone(o.Results), func(r omittedResult) bool { return !kept[resultKey{r.CallID, r.Bytes}] })
}

// Omit implements [plan.Omitter].
func (r *Recoverer) Omit(history []wire.Message) []wire.Message {
	o := &r.Log.Omitted
	if o.Model == "" {
		return history
	}
	history = o.replaceContent(history)
	if len(o.Tools) > 0 {
		var told plan.Declarations
		for i, m := range history {
			history[i].Changes = told.ApplyValid(slices.DeleteFunc(slices.Clone(m.Changes), o.hasTool))
		}
	}
	if o.Messages > 0 {
		history = o.skipOldest(history)
	}
	return history
}

// replaceContent returns a copy of messages with notes in the place of the omitted results and images.
func (o *omissions) replaceContent(messages []wire.Message) []wire.Message {
	results := o.resultsByKey()
	isRefused := func(p catalog.Part) bool { return o.hasImage(p, "") }
	resultIsAffected := func(r wire.Result) bool {
		_, omitted := results[keyOfResult(r)]
		return omitted || slices.ContainsFunc(r.Parts, isRefused)
	}
	messages = slices.Clone(messages)
	for i := range messages {
		m := &messages[i]
		isLeftOut := func(p catalog.Part) bool { return p.IsImage() && o.hasImage(p, messageKey(*m)) }
		if !slices.ContainsFunc(m.Parts, isLeftOut) && !slices.ContainsFunc(m.Results, resultIsAffected) {
			continue
		}
		m.Native = wire.Native{}
		m.Parts = transcript.ReplaceParts(m.Parts, isLeftOut, textImageSetAside)
		m.Results = slices.Clone(m.Results)
		for j, r := range m.Results {
			if omitted, ok := results[keyOfResult(r)]; ok {
				m.Results[j].Parts = []catalog.Part{catalog.Text(textResultSetAside(omitted))}
			} else {
				m.Results[j].Parts = transcript.ReplaceParts(r.Parts, isRefused, textImageSetAside)
			}
		}
	}
	return messages
}

// skipOldest returns history with a note in the place of its oldest messages.
// The tools that were declared among them move to the opening.
func (o *omissions) skipOldest(history []wire.Message) []wire.Message {
	var from, skipped int
	var question []wire.Message
	for ; from < len(history) && (skipped < o.Messages || history[from].Role == wire.RoleChange); from++ {
		if history[from].Role != wire.RoleChange {
			skipped++
		}
		if history[from].Role == wire.RoleUser {
			question = history[from : from+1]
		}
	}
	// If the cut falls in the middle of a task, the message that set the task stays.
	if from < len(history) && history[from].Role == wire.RoleUser {
		question = nil
	}
	told := plan.DeclaredIn(history[:from])
	opening := wire.Message{Role: wire.RoleChange, Changes: slices.Collect(told.All())}
	lead := transcript.UserText(strings.TrimSpace(transcript.TextSkipped(o.Summary) + "\n" + told.Notice()))
	return slices.Concat([]wire.Message{opening, lead}, question, history[from:])
}
