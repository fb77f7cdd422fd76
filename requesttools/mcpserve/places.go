package mcpserve

import (
	"context"
	"sync/atomic"
)

// bytesPerPlace is how much of a request one place covers, so that a limit on requests also bounds their bytes.
const bytesPerPlace = 128 << 10

// A room has a fixed number of places for requests. It is safe for concurrent use.
type room struct {
	size  int64
	taken atomic.Int64
}

// A seat is the places that one request has in a room. It is safe for concurrent use.
type seat struct {
	room   *room
	places int64
	// absences counts the reasons for which the places are free: waits for the user, and the request's end.
	absences atomic.Int64
}

// enter returns a seat for a request of this size, or nil if the room is too full.
func (r *room) enter(bytes int) *seat {
	places := min(1+int64(bytes)/bytesPerPlace, r.size)
	for {
		taken := r.taken.Load()
		if taken+places > r.size {
			return nil
		} else if r.taken.CompareAndSwap(taken, taken+places) {
			return &seat{room: r, places: places}
		}
	}
}

func (s *seat) leave() {
	if s.absences.Add(1) == 1 {
		s.room.taken.Add(-s.places)
	}
}

// comeBack undoes a leave. It does so even if the room is full, since the user's answer must not be lost.
func (s *seat) comeBack() {
	if s.absences.Add(-1) == 0 {
		s.room.taken.Add(s.places)
	}
}

// httpSeatKey holds the *seat of an HTTP request in its context.
type httpSeatKey struct{}

// stepAside moves a call to the room for those that wait for a person, so that it keeps no search or other call out.
// It reports whether there was a place there. Either way, call comeBack when the wait is over.
func (r *request) stepAside(ctx context.Context) (comeBack func(), ok bool) {
	waiting := r.server.waiting.enter(r.size)
	if waiting == nil {
		return func() {}, false
	}
	seats := []*seat{r.job.seat}
	if overHTTP, ok := ctx.Value(httpSeatKey{}).(*seat); ok {
		seats = append(seats, overHTTP)
	}
	for _, s := range seats {
		s.leave()
	}
	return func() {
		for _, s := range seats {
			s.comeBack()
		}
		waiting.leave()
	}, true
}
