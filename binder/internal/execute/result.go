package execute

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/internal/transcript"
	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
)

const maxResultImages = 20

// UnknownResult returns the result for a call of which there is no record.
func UnknownResult(callID string) wire.Result {
	return wire.Result{CallID: callID, Parts: errorResult(textUnknown).Parts, IsError: true}
}

func errorResult(text string) catalog.Result {
	return catalog.Result{Parts: []catalog.Part{catalog.Text(text)}, IsError: true}
}

// fit returns what the model reads of a result.
func (x *Executor) fit(call *Call, result catalog.Result) wire.Result {
	parts := result.Parts
	if len(parts) == 0 {
		// Structured content is for programs, but it is better than nothing to read.
		parts = []catalog.Part{catalog.Text(gjson.GetBytes(result.MCP(), "structuredContent").Raw)}
	}
	return wire.Result{CallID: call.Call.ID, Parts: fitResult(parts, x.MaxResultBytes), IsError: result.IsError}
}

// fitResult returns a copy of a result's parts that providers accept, never
// empty and with at most room bytes of the tool's text.
func fitResult(parts []catalog.Part, room int) []catalog.Part {
	var fit []catalog.Part
	cut, images := 0, 0
	for _, p := range parts {
		if p.IsImage() {
			images++
			image, err := transcript.FitImage(p)
			if err == nil && images > maxResultImages {
				err = fmt.Errorf("a result holds at most %d", maxResultImages)
			}
			if err == nil {
				fit = append(fit, image)
				continue
			}
			p = catalog.Text(fmt.Sprintf(textImageLeftOut, err))
		}
		kept := plain.Cut(p.Text, room)
		room -= len(kept)
		if lost := len(p.Text) - len(kept); lost > 0 {
			kept = strings.Clone(kept) // The copy lets the memory of the rest go.
			cut += lost
			room = 0
		}
		if p = catalog.Text(plain.Valid(kept)); !transcript.Blank(p) {
			fit = append(fit, p)
		}
	}
	if cut > 0 {
		fit = append(fit, catalog.Text(fmt.Sprintf(textResultCut, cut)))
	}
	if fit == nil {
		fit = []catalog.Part{catalog.Text(textNoOutput)}
	}
	return fit
}
