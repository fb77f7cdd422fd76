package main

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestArmsAreComparedPromptByPrompt(t *testing.T) {
	const right, wrong = true, false
	p := pair([]bool{right, right, wrong, wrong, wrong, wrong}, []bool{right, wrong, right, right, right, wrong})
	if want := (pairing{both: 1, onlyFirst: 1, onlySecond: 3, neither: 1}); p != want {
		t.Fatalf("got %+v, want %+v", p, want)
	}
	observed, low, high := p.difference()
	if diff := cmp.Diff([]float64{0.333, -0.270, 0.770}, []float64{observed, low, high}, cmpopts.EquateApprox(0, 0.001)); diff != "" {
		t.Errorf("the difference and its interval (-want +got):\n%s", diff)
	}
}
