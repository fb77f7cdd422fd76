package transport

import (
	"errors"
	"fmt"
	"slices"

	"github.com/toolcrib/toolcrib/binder"
)

var modes = []binder.Mode{binder.ModePositional, binder.ModeDeferred, binder.ModeAppend, binder.ModeAllowed}

// Check reports a flaw in the options, for a program that would rather learn of it at start-up.
func (o *Options) Check() error {
	switch {
	case o == nil:
		return nil
	case o.Mode == binder.ModeDispatch:
		return errors.New("transport: the dispatch mode is not offered, because the app would see every call under one name")
	case o.Mode != "" && !slices.Contains(modes, o.Mode):
		return fmt.Errorf("transport: there is no mode %q; the modes are %v", o.Mode, modes)
	case o.MaxPerRequest < 0 || o.MaxTokens < 0:
		return errors.New("transport: a limit in the options is negative")
	case o.PreloadThreshold >= 0 && o.PreloadThreshold <= 1:
		return nil
	}
	return fmt.Errorf("transport: the preload threshold is %v, and must be between 0 and 1", o.PreloadThreshold)
}
