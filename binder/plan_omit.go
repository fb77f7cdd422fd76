package binder

import (
	"slices"
	"strings"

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

// An omittedTool stays out until its definition changes, or it gets another chance.
type omittedTool struct {
	ID string `json:"id"`
	// Definition is a digest of the definition.
	Definition string `json:"definition"`
	// Idle says that it was not refused, but made room. It returns whenever it is bound again.
	Idle bool `json:"idle,omitempty"`
	// Among is how many tools were left out together, and Named says that the provider's error pointed at them.
	Among int  `json:"among,omitempty"`
	Named bool `json:"named,omitempty"`
	// Final says that it has had another chance, and was refused again.
	Final bool `json:"final,omitempty"`
}

// is reports whether two records are of the same tool with the same definition.
func (t omittedTool) is(other omittedTool) bool {
	return t.ID == other.ID && t.Definition == other.Definition
}

// An omittedResult is known by its size as well as its call, since some servers repeat IDs.
type omittedResult struct {
	CallID string `json:"call_id"`
	Bytes  int    `json:"bytes"`
	// Summary is the app's summary of it, if it gave one.
	Summary string `json:"summary,omitempty"`
}

type omittedImage struct {
	Bytes  int    `json:"bytes"`
	Digest string `json:"digest"`
	// Message is the [messageKey] of the one message that loses it to make room.
	// If it is empty, the image was refused, and is left out wherever it occurs.
	Message string `json:"message,omitempty"`
}

func messageKey(m Message) string { return digest.Of(m.Text()) }

func modelDigest(w Wire) string { return digest.Of(w.API, w.Model) }

func omitTool(addition Change) omittedTool {
	return omittedTool{ID: addition.ToolID, Definition: definitionsDigest([]catalog.Definition{addition.Definition})}
}

// addImages leaves out the images among parts, and reports whether any was not left out before.
func (o *omissions) addImages(parts []catalog.Part, message string) (added bool) {
	for _, p := range parts {
		if p.IsImage() && !o.hasImage(p, message) {
			o.Images = append(slices.Clip(o.Images), omittedImage{len(p.Data), digest.Of(string(p.Data)), message})
			added = true
		}
	}
	return added
}

// hasTool reports whether a change adds a tool that is left out. Like
// hasImage, it compares what is cheap before it computes a digest.
func (o *omissions) hasTool(c Change) bool {
	return c.Kind == ChangeAdd && slices.ContainsFunc(o.Tools, func(t omittedTool) bool {
		return t.ID == c.ToolID && t.Definition == omitTool(c).Definition
	})
}

// hasImage reports whether p is an image that is left out of the message with this key.
func (o *omissions) hasImage(p catalog.Part, message string) bool {
	return p.IsImage() && slices.ContainsFunc(o.Images, func(image omittedImage) bool {
		inScope := image.Message == "" || image.Message == message
		return inScope && image.Bytes == len(p.Data) && image.Digest == digest.Of(string(p.Data))
	})
}

// resultKey is what tells one omitted result from another.
type resultKey struct {
	callID string
	bytes  int
}

func keyOfResult(r Result) resultKey { return resultKey{r.CallID, partsSize(r.Parts)} }

func (o *omissions) resultsByKey() map[resultKey]omittedResult {
	results := make(map[resultKey]omittedResult, len(o.Results))
	for _, r := range o.Results {
		results[resultKey{r.CallID, r.Bytes}] = r
	}
	return results
}

// forgetOthers forgets the results that are not among messages, whose IDs later calls may get.
func (o *omissions) forgetOthers(messages []Message) {
	kept := map[resultKey]bool{}
	for _, m := range messages {
		for _, r := range m.Results {
			kept[keyOfResult(r)] = true
		}
	}
	o.Results = slices.DeleteFunc(slices.Clone(o.Results), func(r omittedResult) bool { return !kept[resultKey{r.CallID, r.Bytes}] })
}

// apply returns a history, which starts with its opening, as it is to be sent.
func (o *omissions) apply(history []Message) []Message {
	if o.Model == "" {
		return history
	}
	history = o.replaceContent(history)
	if len(o.Tools) > 0 {
		var told declarations
		for i, m := range history {
			history[i].Changes = told.applyValid(slices.DeleteFunc(slices.Clone(m.Changes), o.hasTool))
		}
	}
	if o.Messages > 0 {
		history = o.skipOldest(history)
	}
	return history
}

// replaceContent returns a copy of messages with notes in the place of the omitted results and images.
func (o *omissions) replaceContent(messages []Message) []Message {
	results := o.resultsByKey()
	isRefused := func(p catalog.Part) bool { return o.hasImage(p, "") }
	resultIsAffected := func(r Result) bool {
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
		m.Native = Native{}
		m.Parts = replaceParts(m.Parts, isLeftOut, textImageSetAside)
		m.Results = slices.Clone(m.Results)
		for j, r := range m.Results {
			if omitted, ok := results[keyOfResult(r)]; ok {
				m.Results[j].Parts = []catalog.Part{catalog.Text(textResultSetAside(omitted))}
			} else {
				m.Results[j].Parts = replaceParts(r.Parts, isRefused, textImageSetAside)
			}
		}
	}
	return messages
}

// replaceParts returns a copy of parts with a note in the place of each one that picks reports true for.
func replaceParts(parts []catalog.Part, picks func(catalog.Part) bool, note string) []catalog.Part {
	parts = slices.Clone(parts)
	for i, p := range parts {
		if picks(p) {
			parts[i] = catalog.Text(note)
		}
	}
	return parts
}

// skipOldest returns history with a note in the place of its oldest messages.
// The tools that were declared among them move to the opening.
func (o *omissions) skipOldest(history []Message) []Message {
	var from, skipped int
	var question []Message
	for ; from < len(history) && (skipped < o.Messages || history[from].Role == RoleChange); from++ {
		if history[from].Role != RoleChange {
			skipped++
		}
		if history[from].Role == RoleUser {
			question = history[from : from+1]
		}
	}
	// If the cut falls in the middle of a task, the message that set the task stays.
	if from < len(history) && history[from].Role == RoleUser {
		question = nil
	}
	told := declaredIn(history[:from])
	opening := Message{Role: RoleChange, Changes: slices.Collect(told.all())}
	lead := userText(strings.TrimSpace(textSkipped(o.Summary) + "\n" + told.notice))
	return slices.Concat([]Message{opening, lead}, question, history[from:])
}

func partsSize(parts []catalog.Part) int {
	size := 0
	for _, p := range parts {
		size += len(p.Text) + len(p.Data)
	}
	return size
}
