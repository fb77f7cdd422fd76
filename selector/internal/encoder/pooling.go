package encoder

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/selector/internal/encoder/kernel"
)

// pooling is how the vectors of a text's tokens become one.
type pooling int

const (
	meanOfTokens pooling = iota
	firstToken
	greatestOfTokens
)

// poolings has the names that sentence-transformers has used for each. A sum over the root of the count points
// the same way as the mean.
var poolings = map[string]pooling{
	"mean": meanOfTokens, "mean_tokens": meanOfTokens, "mean_sqrt_len_tokens": meanOfTokens,
	"cls": firstToken, "cls_token": firstToken,
	"max": greatestOfTokens, "max_tokens": greatestOfTokens,
}

// pool returns the vector of the text in span, which it gathers in the text's first row.
func (p pooling) pool(hidden *kernel.Rows, span kernel.Span) []float32 {
	vector := hidden.Row(span.First)
	for row := span.First + 1; row < span.First+span.Count; row++ {
		switch p {
		case meanOfTokens:
			hidden.AddRow(span.First, row) // The sum points the same way as the mean.
		case greatestOfTokens:
			for i, x := range hidden.Row(row) {
				vector[i] = max(vector[i], x)
			}
		case firstToken:
		}
	}
	return slices.Clone(vector)
}

// readPooling checks the model's list of modules, and returns how it pools.
func (f *folder) readPooling() (pooling, error) {
	var modules []struct{ Path, Type string }
	if err := f.readJSON("modules.json", &modules); err != nil {
		return 0, err
	}
	settings := ""
	for _, module := range modules {
		switch module.Type[strings.LastIndex(module.Type, ".")+1:] {
		case "Pooling":
			settings = path.Join(module.Path, "config.json")
		case "Transformer", "Normalize":
		default:
			return 0, unsupported("modules.json", "the module", module.Type, "Transformer, Pooling and Normalize")
		}
	}
	if settings == "" {
		return 0, errors.New("modules.json lists no Pooling module, so this is not a sentence encoder")
	}
	return f.readPoolingMode(settings)
}

// readPoolingMode reads either a mode's name, or a flag for each mode.
func (f *folder) readPoolingMode(file string) (pooling, error) {
	var settings map[string]any
	if err := f.readJSON(file, &settings); err != nil {
		return 0, err
	}
	var modes []string
	for key, value := range settings {
		if mode, ok := strings.CutPrefix(key, "pooling_mode_"); ok && value == true {
			modes = append(modes, mode)
		} else if key == "pooling_mode" && value != nil {
			modes = append(modes, fmt.Sprint(value))
		}
	}
	slices.Sort(modes)
	mode := strings.Join(modes, " with ")
	p, ok := poolings[mode]
	if !ok {
		return 0, unsupported(file, "the pooling", mode, "mean, cls or max, by itself")
	}
	return p, nil
}
