package testagent

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/tidwall/sjson"
	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// RoundTrip saves and loads v through a store that reorders keys.
func RoundTrip[T any](t testing.TB, v T) (loaded T) {
	t.Helper()
	var generic any
	if err := json.Unmarshal(Marshal(t, v), &generic); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(Marshal(t, generic), &loaded); err != nil {
		t.Fatal(err)
	}
	return loaded
}

// Marshal returns v as JSON.
func Marshal(t testing.TB, v any) []byte {
	t.Helper()
	data, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Fixture returns a file of package binder that version 1 wrote. It must load for ever, so never regenerate it.
func Fixture(t testing.TB, name string) []byte {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	data, err := os.ReadFile(filepath.Join(filepath.Dir(here), "../../../binder/testdata", name+".v1.json"))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Migrated returns a fixture as it is saved again: with the new version, and without the named fields.
func Migrated(t *testing.T, fixture []byte, dropped ...string) []byte {
	t.Helper()
	data, err := sjson.SetBytes(fixture, "version", 3)
	testkit.Equal(t, err, nil)
	for _, path := range dropped {
		data, err = sjson.DeleteBytes(data, path)
		testkit.Equal(t, err, nil)
	}
	return data
}

// SameJSON fails the test unless two documents differ at most in layout and the order of keys.
func SameJSON(t *testing.T, got, want []byte) {
	t.Helper()
	var g, w any
	if err := errors.Join(json.Unmarshal(got, &g), json.Unmarshal(want, &w)); err != nil {
		t.Fatal(err)
	}
	testkit.Equal(t, g, w)
}

// A Store is a [binder.Store] in memory, which counts the bytes that it is given.
type Store struct {
	mu       sync.Mutex
	revision int64
	Kept     [][]byte
	Written  int
}

// Append implements [binder.Store].
func (s *Store) Append(_ context.Context, record binder.Record) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if record.Revision != s.revision+1 && (s.Kept != nil || !record.Whole) {
		return binder.ErrConflict
	}
	if record.Whole {
		s.Kept = nil
	}
	s.revision, s.Kept = record.Revision, append(s.Kept, record.JSON)
	s.Written += len(record.JSON)
	return nil
}

// Records implements [binder.Store].
func (s *Store) Records(context.Context) ([][]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.Kept), nil
}

// Load returns the conversation that the store has.
func (s *Store) Load(t testing.TB) (conv binder.Conversation) {
	t.Helper()
	if err := conv.Load(t.Context(), s); err != nil {
		t.Fatal(err)
	}
	return conv
}
