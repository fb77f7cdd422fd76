package execute

// Everything that execution writes for a model to read is in this file. Names
// and other people's text are quoted as JSON.

import (
	"fmt"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// Results of calls.
const (
	textNoOutput      = "(no output)"
	textNoSuchTool    = "No such tool is loaded."
	textSourceDown    = "Not run: this tool's source is unavailable right now."
	textRedefined     = "Not run: this tool has just changed. Read its new definition, then call it again."
	textNotReadOnly   = "Not run: this tool is not read-only. Call it through " + portable.CallTool + "."
	textFailed        = "The tool failed with an internal error."
	textUnknown       = "Outcome unknown: the call may or may not have taken effect. Check before you repeat it."
	textNoApprover    = "Not run: this tool needs approval, and the app has no way to ask for it."
	textRefused       = "Not run: approval was refused."
	textSuperseded    = "Not run: the user wrote again first."
	textImageLeftOut  = "[an image was left out: %v]"
	textDispatchShape = `Call ` + portable.CallTool + ` with {"name": "<tool>", "arguments": {...}}, where arguments is an object.`
)

// textInvalid repeats the schema only for a tool that the provider does not know.
func textInvalid(err error, d catalog.Definition, dispatched bool) string {
	text := fmt.Sprintf("Not run, invalid arguments: %v. Correct them and call again.", err)
	if dispatched {
		text += " Schema: " + d.Schema
	}
	return text
}

func textRefusedBecause(reason string) string {
	if reason == "" {
		return textRefused
	}
	return textRefused + " Reason: " + plain.JSON(reason)
}

func textLateResult(call wire.Call, result wire.Result) string {
	ended := "succeeded"
	if result.IsError {
		ended = "failed"
	}
	return fmt.Sprintf("Call %s to %s, whose outcome was unknown, has %s. Do not repeat it blindly. Its result: %s",
		plain.JSON(call.ID), plain.JSON(call.Name), ended, plain.JSON(result.Text()))
}
