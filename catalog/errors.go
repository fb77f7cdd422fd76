package catalog

import (
	"context"
	"encoding/json"
	"errors"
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
// model reads of an error, or "" if it stays hidden. The first rule that gives a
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
	if _, shown := errors.AsType[*ToolError](err); shown || err == nil || errors.Is(err, ErrOutcomeUnknown) {
		return err
	}
	for _, explain := range rules {
		if text := explain(err); text != "" {
			return &explainedError{err, &ToolError{errors.New(text)}}
		}
	}
	return err
}

// An explainedError reads as the original for the app, and holds other words for the model.
type explainedError struct {
	original error
	forModel *ToolError
}

func (e *explainedError) Error() string   { return e.original.Error() }
func (e *explainedError) Unwrap() []error { return []error{e.forModel, e.original} }
