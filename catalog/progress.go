package catalog

import (
	"context"

	"github.com/toolcrib/toolcrib/catalog/internal/progress"
)

// ReportProgress says, from a handler, how far its call has come. Done should
// grow with each report, and total is zero if it is not known. The model reads
// none of it, and nothing happens if nobody listens.
func ReportProgress(ctx context.Context, done, total float64, message string) {
	if listen := progress.From(ctx); listen != nil {
		listen(done, total, message)
	}
}

// WithProgress returns a context whose calls pass what they give to
// [ReportProgress] on to listen, which must be safe for concurrent use.
func WithProgress(ctx context.Context, listen func(done, total float64, message string)) context.Context {
	return progress.With(ctx, listen)
}
