package gemini

import (
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/protocol"
)

// A partList gathers the parts of a reply, to be replayed. A stream splits text
// into many parts, which are joined again. A part with anything more in it, such
// as a signature, must go back as it came, so it is never joined to another.
type partList struct {
	done []string
	// text is the plain text since the last part in done, and thought says whether it is thinking.
	text    strings.Builder
	thought bool
}

func (l *partList) add(part gjson.Result) {
	if !isPlainText(part) {
		l.endText()
		l.done = append(l.done, string(pretty.Ugly([]byte(part.Raw))))
		return
	}
	if thought := part.Get("thought").Bool(); thought != l.thought {
		l.endText()
		l.thought = thought
	}
	l.text.WriteString(part.Get("text").Str)
}

func isPlainText(part gjson.Result) bool {
	for key := range part.ForEach {
		if key.Str != "text" && key.Str != "thought" {
			return false
		}
	}
	return true
}

func (l *partList) endText() {
	switch text := l.text.String(); {
	case text == "":
	case l.thought:
		l.done = append(l.done, `{"text":`+plain.JSON(text)+`,"thought":true}`)
	default:
		l.done = append(l.done, textPart(text))
	}
	l.text.Reset()
}

func (l *partList) json() string {
	l.endText()
	return protocol.Array(l.done)
}
