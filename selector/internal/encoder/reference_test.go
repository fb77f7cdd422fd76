package encoder_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/encodertest"
)

// reference is what Python makes of a text.
type reference struct {
	Text   string
	Tokens []int32
	Vector []float32
}

// references runs a script in testdata, with the Python in TOOLCRIB_PYTHON, or skips the test.
func references(t *testing.T, script string, args ...string) []reference {
	t.Helper()
	python := os.Getenv("TOOLCRIB_PYTHON")
	if python == "" {
		t.Skip("set TOOLCRIB_PYTHON to a Python with tokenizers and onnxruntime to run this test")
	}
	command := exec.CommandContext(t.Context(), python, append([]string{filepath.Join("testdata", script)}, args...)...)
	command.Stderr = t.Output()
	output, err := command.Output()
	testkit.Check(t, err)
	var all []reference
	for line := range bytes.Lines(output) {
		var r reference
		testkit.Check(t, json.Unmarshal(line, &r))
		all = append(all, r)
	}
	if len(all) == 0 {
		t.Fatal("the script printed nothing")
	}
	return all
}

func TestTokensEqualTheReferences(t *testing.T) {
	for name, find := range encodertest.RealModels {
		t.Run(name, func(t *testing.T) { compareTokens(t, find(t)) })
	}
}

func compareTokens(t *testing.T, dir string) {
	wanted, model, wrong := references(t, "reference.py", "tokens", dir, testkit.Shared(t)), load(t, dir), 0
	for _, want := range wanted {
		if got := model.Tokens(want.Text); !slices.Equal(got, want.Tokens) {
			if wrong++; wrong <= 10 {
				t.Errorf("%+q:\n got %v\nwant %v", want.Text, got, want.Tokens)
			}
		}
	}
	t.Logf("%d of %d texts differ", wrong, len(wanted))
}

func TestVectorsAreCloseToTheReferences(t *testing.T) {
	dir := encodertest.RealModel(t)
	wanted, model := references(t, "reference.py", "vectors", dir, testkit.Shared(t)), load(t, dir)
	least, mean := 1.0, 0.0
	for _, want := range wanted {
		c := cosine(embed(t, model, want.Text)[0], want.Vector)
		if least, mean = min(least, c), mean+c/float64(len(wanted)); !(c >= 0.99) {
			t.Errorf("%.80q has a cosine of %.4f", want.Text, c)
		}
	}
	t.Logf("over %d texts, the least cosine is %.4f and the mean is %.4f", len(wanted), least, mean)
}
