package hybrid

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/toolcrib/toolcrib/selector/internal/encoder/kernel"
)

var errUnfinished = errors.New("not finished yet")

// layer is the vectors of consecutive documents, and of the yardsticks after them.
type layer struct {
	docs    int
	english bool // The documents are in English.
	latest  atomic.Pointer[attempt]
}

// An attempt embeds a layer in the background.
type attempt struct {
	meanwhile error // why there are no vectors until it is done
	done      chan struct{}
	stop      context.CancelFunc

	// These may be read once done is closed.
	texts     [][]string // kept unless it succeeds
	vectors   *kernel.Matrix
	landmarks *landmarks
	err       error
}

func newAttempt(texts [][]string, meanwhile error, stop context.CancelFunc) *attempt {
	return &attempt{meanwhile: meanwhile, done: make(chan struct{}), stop: stop, texts: texts}
}

func (a *attempt) run(ctx context.Context, r *ranker) {
	defer close(a.done)
	if a.vectors, a.landmarks, a.err = r.toolVectors(ctx, a.texts); a.err == nil {
		a.texts = nil
	}
}

func (a *attempt) finished() bool {
	select {
	case <-a.done:
		return true
	default:
		return false
	}
}

// result does not wait.
func (a *attempt) result() (*kernel.Matrix, error) {
	if !a.finished() {
		return nil, a.meanwhile
	}
	return a.vectors, a.err
}

// try returns the latest attempt, which is a new one if the last has failed.
func (l *layer) try(ctx context.Context, r *ranker) *attempt {
	if last := l.latest.Load(); last.finished() && last.err != nil {
		background, stop := context.WithCancel(context.WithoutCancel(ctx))
		if next := newAttempt(last.texts, last.err, stop); l.latest.CompareAndSwap(last, next) {
			go next.run(background, r)
		}
	}
	return l.latest.Load()
}
