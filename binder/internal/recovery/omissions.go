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
	// Retried are the tools, and RetriedImages the images, that have been let back, until a request with them is answered.
	Retried       []omittedTool   `json:"retried,omitempty"`
	RetriedImages []imageKey      `json:"retried_images,omitempty"`
	Results       []omittedResult `json:"results,omitempty"`
	Images        []omittedImage  `json:"images,omitempty"`
	// Messages counts the oldest messages, tool changes aside, and Summary is the app's summary of them.
	Messages int    `json:"messages,omitempty"`
	Summary  string `json:"summary,omitempty"`
	// Unlisted counts the oldest of those messages whose calls are not even listed.
	Unlisted int `json:"unlisted,omitempty"`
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
func (r *Recoverer) Omit(whole []wire.Message) []wire.Message {
	o := &r.Log.Omitted
	if o.Model == "" {
		return whole
	}
	history := o.replaceContent(whole)
	if len(o.Tools) > 0 {
		var told plan.Declarations
		for i, m := range history {
			history[i].Changes = told.ApplyValid(slices.DeleteFunc(slices.Clone(m.Changes), o.hasTool))
		}
	}
	if o.Messages > 0 {
		history = o.skipOldest(history, textCallsMade(o.listedCalls(whole)))
	}
	return history
}

// replaceContent returns a copy of messages with notes in the place of the omitted results and images.
func (o *omissions) replaceContent(messages []wire.Message) []wire.Message {
	messages = o.replaceResults(messages)
	o.replaceImages(messages)
	return messages
}

// replaceResults returns a copy of messages with notes in the place of the omitted results.
func (o *omissions) replaceResults(messages []wire.Message) []wire.Message {
	results := o.resultsByKey()
	messages = slices.Clone(messages)
	for i := range messages {
		m := &messages[i]
		for j, r := range m.Results {
			if omitted, ok := results[keyOfResult(r)]; ok {
				m.Native, m.Results = wire.Native{}, slices.Clone(m.Results)
				m.Results[j].Parts = []catalog.Part{catalog.Text(textResultSetAside(omitted))}
			}
		}
	}
	return messages
}

// skipOldest returns history with a note in the place of its oldest messages.
// The tools that were declared among them move to the opening.
func (o *omissions) skipOldest(history []wire.Message, callsMade string) []wire.Message {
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
	lead := transcript.UserText(strings.TrimSpace(transcript.TextSkipped(o.Summary)+"\n"+told.Notice()) + callsMade)
	return slices.Concat([]wire.Message{opening, lead}, question, history[from:])
}
