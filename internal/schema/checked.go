package schema

import "context"

// checkedKey is the key under which a context holds the arguments that were checked for a tool.
type checkedKey[Tool comparable] struct{ tool Tool }

// MarkChecked returns a context which says that these arguments are valid for a tool, and need no correcting.
// It lets the binder's gate spare the tool a second check.
func MarkChecked[Tool comparable](ctx context.Context, tool Tool, arguments string) context.Context {
	return context.WithValue(ctx, checkedKey[Tool]{tool}, arguments)
}

// WasChecked reports whether ctx has been marked for this very tool and these very arguments.
func WasChecked[Tool comparable](ctx context.Context, tool Tool, arguments []byte) bool {
	checked, ok := ctx.Value(checkedKey[Tool]{tool}).(string)
	return ok && checked == string(arguments)
}
