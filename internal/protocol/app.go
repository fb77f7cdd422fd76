package protocol

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// AppOrigin is the [wire.Native.Origin] of a message that an app wrote. Its
// Native.JSON has the app's own bytes, and those are what a codec writes.
const AppOrigin = "app"

// ErrServerHistory reports a request whose history is not all in its body.
var ErrServerHistory = errors.New("the server keeps the history")

// ErrStoredItems is the [ErrServerHistory] of a request that refers to stored items, such as reasoning, but has each
// call and its result in its body. That is enough to tell which tools it needs.
var ErrStoredItems = fmt.Errorf("%w: the input refers to a stored item", ErrServerHistory)

// A Rewriter is the side of a codec that serves an app which keeps its own
// messages. The caller reads the request with the codec's ReadRequest, and its
// tools with ReadTools. It plans the history with the tool changes put in, and
// has the plan written. A Rewriter is safe for concurrent use.
type Rewriter interface {
	// Wire tells how to plan. Its error reports a mode that the API cannot do.
	Wire() (wire.Wire, error)
	// ReplaceResult returns m, a message of [AppRequest.History], with r in the
	// place of its result for the same call. The app's cache marker stays.
	ReplaceResult(m wire.Message, r wire.Result) (wire.Message, error)
	// Rewrite returns the app's request with the tools and turns of plan. The
	// app's messages, tools and settings keep their bytes, unless the provider
	// would refuse them. tools may be nil, if the app has none.
	Rewrite(app *AppRequest, tools *AppTools, plan *wire.Request) (Rewritten, error)
}

// Rewritten is a request that is ready to be sent.
type Rewritten struct {
	Body string
	// Betas must be in the request's anthropic-beta header, beside the app's own.
	Betas []string
}

// An AppRequest is a request as an app wrote it. Its strings share the body's memory.
type AppRequest struct {
	// Model is the model that the body names, if it names one.
	Model string
	// Tools is the JSON of the list of tools, or "". It has not been read or
	// checked, so that a caller can keep what ReadTools makes of it under this key.
	Tools string
	// Chosen names the functions that the app's choice of tool forces or allows,
	// or that its own tool changes name. The provider refuses the request unless
	// they are declared.
	Chosen []string
	// Referenced names the tools that the app's own search has loaded in the history. Those that are among its
	// functions must be in the request's own list.
	Referenced []string
	// System is the JSON of the system text that lies outside History, or "".
	System string
	// NeedsAppend says that every tool must be in the request's own list, so that
	// it has to be planned in [wire.ModeAppend]. Its choice of tool would not see
	// one that was added later, or the server may cut the history that adds it.
	NeedsAppend bool
	// History has the app's messages in order, each with [AppOrigin]. A system
	// message, or an item of an unknown kind, is a user's message without parts.
	// The parts are for reading and planning, and may lack what is not text.
	History []wire.Message
	// Settings is the body with empty lists in place of its tools and messages.
	Settings string
}

// SplitRequest does the part of reading a request that every protocol shares.
// It returns the request with its Model, Tools and Settings, and the value under
// historyKey, which is valid JSON. Most of a large request is its tools, and
// those are passed over only once.
func SplitRequest(body, historyKey string) (*AppRequest, gjson.Result, error) {
	app := new(AppRequest)
	var history gjson.Result
	var settings strings.Builder
	seen := map[string]bool{}
	body = strings.TrimSpace(body)
	copied := 0 // how much of body the settings have covered
	for key, v := range gjson.Parse(body).ForEach {
		if seen[key.Str] {
			return nil, history, fmt.Errorf("the request has %q twice", key.Str)
		}
		seen[key.Str] = true
		switch {
		case key.Str == "model":
			app.Model = v.Str
			continue
		case key.Str == historyKey && v.Type != gjson.Null:
			history = v
		case key.Str == "tools" && v.IsArray():
			app.Tools = v.Raw
		default:
			continue
		}
		settings.WriteString(body[copied:v.Index] + "[]")
		copied = v.Index + len(v.Raw)
	}
	settings.WriteString(body[copied:])
	app.Settings = settings.String()
	if _, err := plain.ParseObject(app.Settings); err != nil {
		return nil, history, fmt.Errorf("the request %w", err)
	}
	if history.Exists() {
		if err := plain.CheckJSON(history.Raw); err != nil {
			return nil, history, fmt.Errorf("%q %w", historyKey, err)
		}
	}
	return app, gjson.Parse(history.Raw), nil
}

// WithResult returns m with r in the place of its result for the same call, and
// with native as its JSON. It is the last step of [Rewriter.ReplaceResult].
func WithResult(m wire.Message, r wire.Result, native string) (wire.Message, error) {
	i := slices.IndexFunc(m.Results, func(old wire.Result) bool { return old.CallID == r.CallID })
	if i < 0 {
		return m, fmt.Errorf("the message has no result for the call %q", r.CallID)
	}
	m.Results = slices.Clone(m.Results)
	m.Results[i], m.Native.JSON = r, native
	return m, nil
}

// RestoreAppBytes prepares a plan that binder.Loop.Replay made of app's history
// for [Rewriter.Rewrite]. Replay drops the app's bytes from a message in which it
// replaces a result. This puts them back around the new result, so that the
// message keeps its other results, its unknown fields and its cache marker.
func RestoreAppBytes(codec Rewriter, app *AppRequest, plan *wire.Request) error {
	written := app.History
	for i, turn := range plan.Turns {
		if turn.Role == wire.RoleChange {
			continue
		}
		if len(written) == 0 || len(written[0].Results) != len(turn.Results) {
			return errors.New("the plan is not of the app's history")
		}
		m := written[0]
		if written = written[1:]; turn.Native.Origin == AppOrigin {
			continue
		}
		for j, r := range turn.Results {
			if old := m.Results[j]; old.IsError == r.IsError && old.Text() == r.Text() {
				continue
			}
			var err error
			if m, err = codec.ReplaceResult(m, r); err != nil {
				return err
			}
		}
		plan.Turns[i].Native = m.Native
	}
	return nil
}

// ReplaceInBody returns body, from which app was read, with each message that has results as change returns it.
// change is shown the other messages too, in order. All other bytes stay.
func ReplaceInBody(body string, app *AppRequest, change func(wire.Message) (wire.Message, error)) (string, error) {
	// On Responses, the native form of a result is a list of one item.
	written := func(m wire.Message) string { return strings.Trim(m.Native.JSON, "[]") }
	var out strings.Builder
	copied, passed := 0, 0
	for _, m := range app.History {
		changed, err := change(m)
		if err != nil {
			return "", err
		}
		if len(m.Results) == 0 {
			continue
		}
		at := strings.Index(body[passed:], written(m))
		if at < 0 {
			return "", errors.New("the request is not of this body")
		}
		start := passed + at
		if passed = start + len(written(m)); written(changed) != written(m) {
			out.WriteString(body[copied:start] + written(changed))
			copied = passed
		}
	}
	return out.String() + body[copied:], nil
}
