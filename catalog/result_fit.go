package catalog

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog/internal/goresult"
	"github.com/toolcrib/toolcrib/catalog/internal/jsontext"
	"github.com/toolcrib/toolcrib/internal/plain"
)

const (
	// minEmptyBytes is what empty fields must take before they are left out. Below
	// that, an empty field is likely to be the answer, and the note would cost as much.
	minEmptyBytes = 100
	// minJSONBytes is the least room in which JSON is shortened as JSON, and not cut as text.
	minJSONBytes = 256
)

// dataForm is the text of a part that is known to be data, and not a file that must be read as it is.
type dataForm struct {
	text   string
	fromGo bool
}

// DataResult returns a successful result that holds value as JSON, which [Result.Fit] may condense.
// More parts can be added to it. Give JSON that you already have as a [json.RawMessage].
func DataResult(value any) Result { return dataResult(value, false) }

func dataResult(value any, generated bool) Result {
	_, isJSON := value.(json.RawMessage)
	text := goresult.Encode(value, generated)
	return Result{Parts: []Part{Text(text)}, data: dataForm{text, !isJSON}}
}

// Fit returns r as a model should read it, with at most maxBytes of the tool's text. The binder calls it.
//
//   - Data, from [DataResult] or as an MCP server's structured content, is made compact. If many of
//     its fields are null or empty, they are left out. False and 0 always stay.
//   - JSON on one line has characters in place of escapes.
//   - JSON that is too long loses whole items, and stays valid. Other text is cut.
//
// A note follows whatever has lost something.
func (r Result) Fit(maxBytes int) Result {
	fitted := Result{IsError: r.IsError}
	structured := jsontext.Compact(gjson.GetBytes(r.MCP(), "structuredContent").Raw)
	room, cut := maxBytes, 0
	for _, part := range r.Parts {
		if part.IsImage() {
			fitted.Parts = append(fitted.Parts, part)
			continue
		}
		text, note := part.Text, ""
		if room > 0 && jsontext.IsStructure(text) {
			text, note = r.fitJSON(text, structured, room)
		}
		kept := plain.Cut(text, room)
		if room -= len(kept); len(kept) < len(text) {
			kept, cut, room = strings.Clone(kept), cut+len(text)-len(kept), 0 // The copy lets the memory of the rest go.
		}
		if kept != "" {
			fitted.Parts = append(fitted.Parts, Text(kept))
		}
		if note != "" {
			fitted.Parts, room = append(fitted.Parts, Text(note)), max(0, room-len(note))
		}
	}
	if cut > 0 {
		fitted.Parts = append(fitted.Parts, Text(fmt.Sprintf(textResultCut, cut)))
	}
	if fitted.Equal(r) {
		return r
	}
	return fitted
}

func (r Result) fitJSON(text, structured string, room int) (fitted, note string) {
	var notes []string
	switch isData := text == r.data.text; {
	case r.IsError: // Its secrets were hidden as it is spelled now.
	case isData || structured != "" && jsontext.Compact(text) == structured:
		text = jsontext.Compact(text)
		if len(text) < minEmptyBytes {
			break
		}
		if lean := jsontext.WithoutEmptyFields(text, isData && r.data.fromGo); len(text)-len(lean) >= minEmptyBytes {
			text, notes = lean, append(notes, textEmptyLeftOut)
		}
	case !strings.Contains(strings.TrimSpace(text), "\n"):
		text = jsontext.Unescape(text)
	}
	if len(text) > room && room >= minJSONBytes {
		var gaps []jsontext.Gap
		if text, gaps = jsontext.Shorten(jsontext.Compact(text), room); gaps != nil {
			text, notes = strings.Clone(text), append(notes, textShortened(gaps))
		}
	}
	return text, strings.Join(notes, " ")
}
