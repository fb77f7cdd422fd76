package gen

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/toolcrib/toolcrib/internal/lazy"
)

// A model cannot give functional options. Most calls do well without them, but some have nothing else to say.

var (
	// callOptionName matches the options that are about how any request travels.
	callOptionName = lazy.Regexp(`(^|_)(call|request|client|dial)_opt`)
	sendingVerb    = lazy.Regexp(`^(post|send|schedule|publish|reply|write|append|notify|create|add|comment)(_|$)`)
	changingVerb   = lazy.Regexp(`^(update|edit|modify|patch|set|change|configure)(_|$)`)
	contentName    = lazy.Regexp(`(^|_)(text|body|content|message|msg|payload|markdown)$`)
	// addressName matches the parameters that only say what to act on.
	addressName = lazy.Regexp(`(^|_)(id|ts|timestamp|channel)$`)
)

// uselessWithout says why a function is of no use without its last parameter, whose options are of type option.
// given are the parameters that the model gives.
func uselessWithout(function *types.Func, option types.Type, given []parameter) error {
	name, verb := nameOf(pointee(option)), snakeCase(function.Name())
	if name == nil || callOptionName().MatchString(snakeCase(name.Name())) || slices.ContainsFunc(given, mayHoldContent) {
		return nil
	}
	onlyAddresses := !slices.ContainsFunc(given, func(p parameter) bool { return !addressName().MatchString(snakeCase(p.Name())) })
	givesContent := slices.ContainsFunc(makersOf(option), func(maker *types.Func) bool {
		return contentName().MatchString(snakeCase(maker.Name())) && maker.Signature().Params().Len() > 0
	})
	if changingVerb().MatchString(verb) && (onlyAddresses || givesContent) || sendingVerb().MatchString(verb) && givesContent {
		return fmt.Errorf("only its options of type %s say what to send, and a model cannot give them; write a function that takes the values", display(option))
	}
	return nil
}

func mayHoldContent(p parameter) bool {
	_, isScalar := pointee(p.Type()).Underlying().(*types.Basic)
	return !isScalar && formOf(p.Type()) != formAny || contentName().MatchString(snakeCase(p.Name()))
}

// makersOf lists the functions that make an option.
func makersOf(option types.Type) (makers []*types.Func) {
	name := nameOf(pointee(option))
	if name == nil || name.Pkg() == nil {
		return nil
	}
	for _, id := range name.Pkg().Scope().Names() {
		if f, ok := name.Pkg().Scope().Lookup(id).(*types.Func); ok && f.Exported() && f.Signature().Results().Len() == 1 &&
			types.AssignableTo(f.Signature().Results().At(0).Type(), option) {
			makers = append(makers, f)
		}
	}
	return makers
}

// contextOption returns the function, such as WithContext, through which a client without that parameter takes a context, or nil.
func contextOption(option types.Type) *types.Func {
	for _, maker := range makersOf(option) {
		if parameters := maker.Signature().Params(); parameters.Len() == 1 && is(parameters.At(0).Type(), "context.Context") {
			return maker
		}
	}
	return nil
}
