package discovery

import (
	"context"
	"slices"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/selector"
)

// Preload finds the tools for the user's message at the end of the step's history. If the history ends in
// anything else, it finds nothing. It does not look at Options.Preload: the door decides whether to call it.
func (s *Search) Preload(ctx context.Context) (Found, error) {
	for _, m := range slices.Backward(s.step.History) {
		if m.Role != binder.RoleUser {
			break
		}
		if text := m.Text(); text != "" {
			_, found, err := s.find(ctx, s.query(plain.Cut(text, selector.MaxQueryBytes), nil), true)
			return found, err
		}
	}
	return Found{}, nil
}
