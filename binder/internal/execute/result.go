package execute

import (
	"fmt"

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
	if len(result.Parts) == 0 {
		// Structured content is for programs, but it is better than nothing to read.
		form := result.MCP()
		result.Parts = []catalog.Part{catalog.Text(gjson.GetBytes(form, "structuredContent").Raw)}
		result = result.WithMCP(form)
	}
	return wire.Result{CallID: call.Call.ID, Parts: acceptable(result.Fit(x.MaxResultBytes).Parts), IsError: result.IsError}
}

// acceptable returns a copy of a result's parts that providers accept, which is never empty.
func acceptable(parts []catalog.Part) []catalog.Part {
	var fit []catalog.Part
	images := 0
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
		if p = catalog.Text(plain.Valid(p.Text)); !transcript.Blank(p) {
			fit = append(fit, p)
		}
	}
	if fit == nil {
		fit = []catalog.Part{catalog.Text(textNoOutput)}
	}
	return fit
}
