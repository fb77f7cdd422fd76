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
	Model   string          `json:"model,omitempty"`
	Tools   []omittedTool   `json:"tools,omitempty"`
	Results []omittedResult `json:"results,omitempty"`
	Images  []omittedImage  `json:"images,omitempty"`
	// Messages counts the oldest messages, tool changes aside, and Summary is the app's summary of them.
	Messages int    `json:"messages,omitempty"`
	Summary  string `json:"summary,omitempty"`
}

// An omittedTool stays out for as long as its definition is the same.
type omittedTool struct {
	ID string `json:"id"`
	// Definition is a digest of the definition.
	Definition string `json:"definition"`
	// Suspect says that it was left out together with others, and may be blameless.
	Suspect bool `json:"suspect,omitempty"`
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
}

func modelDigest(w Wire) string { return digest.Of(w.API, w.Model) }

func omitTool(addition Change) omittedTool {
	return omittedTool{ID: addition.ToolID, Definition: definitionsDigest([]catalog.Definition{addition.Definition})}
}

func omitImage(p catalog.Part) omittedImage {
	return omittedImage{Bytes: len(p.Data), Digest: digest.Of(string(p.Data))}
}

// hasTool reports whether a change adds a tool that is left out. Like
// hasImage, it compares what is cheap before it computes a digest.
func (o *omissions) hasTool(c Change) bool {
	return c.Kind == ChangeAdd && slices.ContainsFunc(o.Tools, func(t omittedTool) bool {
		return t.ID == c.ToolID && t.Definition == omitTool(c).Definition
	})
}

func (o *omissions) hasImage(p catalog.Part) bool {
	sameSize := func(image omittedImage) bool { return image.Bytes == len(p.Data) }
	return p.IsImage() && slices.ContainsFunc(o.Images, sameSize) && slices.Contains(o.Images, omitImage(p))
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
	resultIsAffected := func(r Result) bool {
		_, omitted := results[keyOfResult(r)]
		return omitted || slices.ContainsFunc(r.Parts, o.hasImage)
	}
	messages = slices.Clone(messages)
	for i := range messages {
		m := &messages[i]
		if !slices.ContainsFunc(m.Parts, o.hasImage) && !slices.ContainsFunc(m.Results, resultIsAffected) {
			continue
		}
		m.Native = Native{}
		m.Parts = replaceParts(m.Parts, o.hasImage, textImageSetAside)
		m.Results = slices.Clone(m.Results)
		for j, r := range m.Results {
			if omitted, ok := results[keyOfResult(r)]; ok {
				m.Results[j].Parts = []catalog.Part{catalog.Text(textResultSetAside(omitted))}
			} else {
				m.Results[j].Parts = replaceParts(r.Parts, o.hasImage, textImageSetAside)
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
