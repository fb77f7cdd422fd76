package recovery

// Everything that recovery writes for a model to read is in this file. Names
// and other people's text are quoted as JSON, and never sent as system text.

import (
	"fmt"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/plain"
)

const textImageSetAside = "[An image is left out here, because the provider refused it or had no room for it.]"

func textResultSetAside(r omittedResult) string {
	if r.Summary != "" {
		return "[The context is full, so this result is summarised.]\n" + r.Summary
	}
	return fmt.Sprintf("[The context is full, so this result of %d bytes is set aside. The call did run. If you need its content, ask for less at a time.]", r.Bytes)
}

func textToolsRefused(tools []string) string {
	return "The provider refused a request with these tools, so for now they are not loaded: " + textSomeOf(tools) + ". Use another tool, or tell the user."
}

func textToolsSetAside(tools []string) string {
	return "The context is full, so these tools are no longer loaded: " + textSomeOf(tools) + ". Load one again if you need it."
}

func textSomeOf(tools []string) string {
	const most = 20
	text := plain.JSON(tools[:min(len(tools), most)])
	if len(tools) > most {
		text += fmt.Sprintf(" and %d more", len(tools)-most)
	}
	return text
}

// textCallsMade lists the calls of the messages that are left out, after counting those that it does not list.
func textCallsMade(listed []pastCall, unlisted int) string {
	var text string
	if unlisted > 0 {
		text = fmt.Sprintf("\n%d calls of earlier tasks are no longer listed. Check before you repeat earlier work.", unlisted)
	}
	if len(listed) > 0 {
		text += "\nYou have already made these calls, shown with long texts shortened. Do not repeat what they did.\n" + describeCalls(listed)
	}
	return text
}

func textPastCall(name, arguments string, result wire.Result) string {
	gave := " gave "
	if result.IsError {
		gave = " gave the error "
	}
	return name + " " + arguments + gave + plain.JSON(plain.Short(result.Text(), resultBytes))
}

func textTimes(n int) string {
	if n == 1 {
		return ""
	}
	return fmt.Sprintf(" (%d times)", n)
}
