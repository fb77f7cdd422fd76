package inspect

import (
	"context"
	"slices"
	"sync"

	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/answer"
)

// jobs lists the slow work that is under way. The page asks for it while it waits for a call.
type jobs struct {
	mu      sync.Mutex
	running []*job
}

type job struct {
	What string `json:"what"`
	// Total is 0 if it is not known.
	Done  int `json:"done"`
	Total int `json:"total"`

	list *jobs
}

func (l *jobs) start(what string) *job {
	l.mu.Lock()
	defer l.mu.Unlock()
	j := &job{What: what, list: l}
	l.running = append(l.running, j)
	return j
}

func (j *job) update(done, total int) {
	j.list.mu.Lock()
	defer j.list.mu.Unlock()
	j.Done, j.Total = done, total
}

func (j *job) finish() {
	j.list.mu.Lock()
	defer j.list.mu.Unlock()
	j.list.running = slices.DeleteFunc(j.list.running, func(other *job) bool { return other == j })
}

func (l *jobs) progress(context.Context, nothing) (all []job, _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, j := range l.running {
		all = append(all, *j)
	}
	return answer.OrEmpty(all), nil
}
