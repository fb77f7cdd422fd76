package catalog

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/toolcrib/toolcrib/catalog/internal/goresult"
)

// ShowErrors lets the model read the errors that match a target by [errors.Is],
// such as a service's not-found error. The model reads the text of the target
// alone, since whatever wraps it may hold secrets. The app still gets the whole error.
//
// It applies to every tool that is added to or imported into this builder, before
// or after, and not to those from [Builder.Include].
func (b *Builder) ShowErrors(targets ...error) *Builder {
	for _, target := range targets {
		if target == nil {
			return b.fail(errors.New("ShowErrors was given a nil error"))
		}
		b.ShowErrorsFunc(func(err error) string {
			if errors.Is(err, target) {
				return target.Error()
			}
			return ""
		})
	}
	return b
}

// ShowErrorsFunc is [Builder.ShowErrors] with a function that returns what the
// model reads of an error, or "" to leave it to the next rule. The first rule that gives a
// text is used. No rule sees an error from [Errorf], or [ErrOutcomeUnknown].
func (b *Builder) ShowErrorsFunc(explain func(error) string) *Builder {
	if explain == nil {
		return b.fail(errors.New("ShowErrorsFunc was given a nil function"))
	}
	b.errorRules = append(b.errorRules, explain)
	return b
}

// errorRules say which of a handler's errors the model may read.
type errorRules []func(error) string

func (rules errorRules) wrap(handler Handler) Handler {
	if handler == nil || len(rules) == 0 {
		return handler
	}
	return func(ctx context.Context, arguments json.RawMessage) (Result, error) {
		result, err := handler(ctx, arguments)
		return result, rules.apply(err)
	}
}

func (rules errorRules) apply(err error) error {
	if !isOpenToRules(err) {
		return err
	}
	original := err
	if explained, ok := err.(*explainedError); ok { //nolint:errorlint // a rule sees what the function returned
		original = explained.original
	}
	for _, explain := range rules {
		if text := explain(original); text != "" {
			return &explainedError{original, &ToolError{errors.New(text)}}
		}
	}
	return err
}

// isOpenToRules reports whether nobody has chosen what the model reads of err.
func isOpenToRules(err error) bool {
	shown, isShown := errors.AsType[*ToolError](err)
	return err != nil && !errors.Is(err, ErrOutcomeUnknown) && (!isShown || isStatusText(shown.err))
}

// A statusText tells the model what a service answered. It gives way to any rule of the app.
type statusText string

func (t statusText) Error() string { return string(t) }

func isStatusText(err error) bool {
	_, ok := err.(statusText) //nolint:errorlint // what wraps it has chosen its own words
	return ok
}

// withStatusShown turns a [goresult.Failure] into the function's own error, with its status for the model.
func withStatusShown(err error) error {
	failure, ok := errors.AsType[*goresult.Failure](err)
	switch {
	case !ok:
		return err
	case !isOpenToRules(failure.Err):
		return failure.Err
	}
	return &explainedError{failure.Err, &ToolError{statusText(failure.Text)}}
}

// An explainedError reads as the original for the app, and holds other words for the model.
type explainedError struct {
	original error
	forModel *ToolError
}

func (e *explainedError) Error() string   { return e.original.Error() }
func (e *explainedError) Unwrap() []error { return []error{e.forModel, e.original} }
