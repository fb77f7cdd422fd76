package testkit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// maxReportBytes keeps a failure readable when the values are large.
const maxReportBytes = 8000

// Equal fails the test if got differs from want, and names the value by its label if it has one.
// A nil slice or map equals an empty one, and errors are compared with errors.Is.
func Equal[T any](tb testing.TB, got, want T, label ...string) {
	tb.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateErrors()); diff != "" {
		tb.Errorf("%s (-want +got):\n%s", strings.Join(label, " "), plain.Cut(diff, maxReportBytes))
	}
}

// Contains fails the test unless value, as it prints, holds each of wants.
func Contains[T any](tb testing.TB, value T, wants ...string) {
	tb.Helper()
	text := fmt.Sprint(value)
	for _, want := range wants {
		if !strings.Contains(text, want) {
			tb.Errorf("%q is missing from:\n%s", want, plain.Cut(text, maxReportBytes))
		}
	}
}

// Lacks fails the test if value, as it prints, holds any of unwanted.
func Lacks[T any](tb testing.TB, value T, unwanted ...string) {
	tb.Helper()
	text := fmt.Sprint(value)
	for _, u := range unwanted {
		if strings.Contains(text, u) {
			tb.Errorf("%q is in:\n%s", u, plain.Cut(text, maxReportBytes))
		}
	}
}

// Check stops the test if err is not nil.
func Check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Must returns value, and panics if err is not nil. It wraps a call that a test has no reason to see fail.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
