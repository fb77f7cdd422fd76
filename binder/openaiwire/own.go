package openaiwire

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/exchange"
	"github.com/toolcrib/toolcrib/internal/protocol/fit"
)

// Failure returns the [*binder.ModelError] for an error of an app's own go-openai
// client, as [Chat] and [Responses] would report it. So [errors.Is] finds
// [binder.ErrContextFull] and [binder.ErrImageRefused] in it, and the SDK's error
// is still there for [errors.As]. It returns nil for nil, and the error of a
// cancelled or expired context as it is. It does not know the client's key, so
// it cannot hide one that the server has repeated.
func Failure(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return new(exchange.Watch).Printable(classify(err))
}

func classify(err error) error {
	if e, ok := errors.AsType[*openai.RequestError](err); ok {
		return protocol.Rejection(e.HTTPStatusCode, string(e.Body), err)
	}
	e, ok := errors.AsType[*openai.APIError](err)
	if !ok {
		return protocol.Broken(err)
	}
	body, _ := plain.Marshal(e) // it was read from JSON
	if e.HTTPStatusCode == 0 {  // in mid-stream
		return protocol.ReportedAs(gjson.Parse(body), err)
	}
	return protocol.Rejection(e.HTTPStatusCode, body, err)
}

// ownTarget makes sure that loop plans for the API that the app is about to call,
// and returns the target of a request for model, which may be empty.
func ownTarget(loop binder.Loop, api, constructor, model string) (protocol.Target, error) {
	w := loop.Wire
	if loop.Model != nil {
		var err error
		if w, err = loop.Model.Wire(); err != nil {
			return protocol.Target{}, err
		}
	} else if w.API == "" {
		return protocol.Target{}, fmt.Errorf("openaiwire: set Loop.Model to openaiwire.%s(...), which decides how tool changes travel", constructor)
	}
	if w.API != api {
		return protocol.Target{}, fmt.Errorf("openaiwire: the loop is for the %s API; use openaiwire.%s", w.API, constructor)
	}
	return protocol.Target{Model: cmp.Or(model, w.Model), Mode: w.Mode}, nil
}

// repairLastReply does for the reply at the end of an app's history what the Loop
// and its wire do for their own. It gives an ID to each call that has none or a
// repeated one, and gives renamed arguments their keys back. It returns the
// reply's index and its calls, for the caller to store in the app's messages.
func repairLastReply(history []binder.Message, state *binder.State) (int, []binder.Call) {
	last := len(history) - 1
	for last >= 0 && history[last].Role == binder.RoleUser && len(history[last].Parts) == 0 {
		last-- // a system message
	}
	if last < 0 || len(history[last].Calls) == 0 || state == nil {
		return last, nil
	}
	taken := portable.CallIDs{}
	for _, m := range history[:last] {
		for _, call := range m.Calls {
			taken.Claim(call.ID)
		}
	}
	tools := fit.Tools{Rules: fit.Rules{Keys: true}}
	for _, d := range state.Declared() {
		tools.Declare(d)
	}
	repaired := history[last].Calls
	for i, call := range repaired {
		repaired[i].ID = taken.Claim(call.ID)
	}
	protocol.RestoreKeys(&tools, repaired)
	return last, repaired
}

// functionOf returns a function that a codec wrote. Its schema keeps its bytes.
func functionOf(function gjson.Result) openai.FunctionDefinition {
	return openai.FunctionDefinition{
		Name: function.Get("name").Str, Description: function.Get("description").Str,
		Parameters: json.RawMessage(function.Get("parameters").Raw), Strict: function.Get("strict").Bool(),
	}
}

// toolChoiceOf returns the tool_choice of a body that a codec wrote from one with the app's choice.
func toolChoiceOf(body string, app any) any {
	written := gjson.Get(body, "tool_choice")
	if given, _ := plain.Marshal(app); given == written.Raw {
		return app
	}
	return written.Value()
}
