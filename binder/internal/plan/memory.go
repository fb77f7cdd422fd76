package plan

import (
	"errors"
	"slices"
)

// Memory is what planning remembers of a conversation besides its history. It is stored in this form.
type Memory struct {
	// Began says that a request has been answered.
	Began bool `json:"began,omitempty"`
	// Turns counts the answered requests that had a new message from the user.
	Turns int `json:"turns,omitempty"`
	// Fixed lists the IDs of the fixed tools of the last request that was answered.
	Fixed []string `json:"fixed,omitempty"`
	Bindings
	Cache
	// Covered says how much of the memory the unanswered request took in.
	Covered coverage `json:"asked,omitzero"`
	// Notes are for the model to read once, with the next request.
	Notes []string `json:"notes,omitempty"`
	// KeepsSearches says that no turn is skippable, because the requests so far were sent with all of them.
	KeepsSearches bool `json:"keeps_searches,omitempty"`
}

// A coverage is the clock, the number of notes and the turn at the time of a request.
// In an app's own loop, more may be added before the binder sees the reply.
type coverage struct {
	Clock int `json:"clock,omitempty"`
	Notes int `json:"notes,omitempty"`
	Turn  int `json:"turn,omitempty"`
}

// Clone returns a memory that can be changed without changing m.
func (m Memory) Clone() Memory {
	m.Bindings, m.Notes = m.Bindings.Clone(), slices.Clip(m.Notes)
	return m
}

// RecordAnswer records that the model has answered the last request, which declared told.
func (m *Memory) RecordAnswer(told *Declarations) {
	m.Began, m.Turns = true, max(m.Turns, m.Covered.Turn)
	m.Answered, m.Unanswered = m.Unanswered, Prefix{}
	m.Fixed = told.FixedIDs()
	for i := range m.Bound {
		if b := &m.Bound[i]; b.Used <= m.Covered.Clock {
			b.settle()
		}
	}
	m.Notes, m.Covered = m.Notes[m.Covered.Notes:], coverage{}
}

// RecordCompaction records that the history has been rewritten without its tool
// changes. The notes among those have lost their places, and are said again.
func (m *Memory) RecordCompaction(notes []string) {
	m.Notes = slices.Concat(notes, m.Notes)
	m.KeepsSearches = false
	m.Answered.Edited, m.Unanswered = true, Prefix{}
}

// Check reports a memory that was damaged in storage.
func (m *Memory) Check() error {
	if min(m.Answered.NumDeferred, m.Unanswered.NumDeferred, m.Covered.Notes, m.Turns) < 0 || m.Covered.Notes > len(m.Notes) {
		return errors.New("a count is out of range")
	}
	return nil
}
