// Package stdtools gives the examples a catalog of over 200 small tools that
// really work, made from the standard library. Start with [Catalog].
//
// Every tool is read-only and touches neither files nor the network. Arguments
// that are out of range get an error that the model can read. The package belongs
// to the examples, and may change in any release.
package stdtools

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/toolcrib/toolcrib/catalog"
)

// Limits that keep the work of any call small.
const (
	maxArgumentBytes = 8 << 10
	maxResultBytes   = 64 << 10
)

// Catalog returns all the tools, grouped into a few described sources.
func Catalog() (*catalog.Catalog, error) {
	b := catalog.NewBuilder()
	for _, source := range []struct {
		name, description string
		tools             []catalog.Tool
	}{
		{"math", "arithmetic, powers, logarithms, trigonometry", mathTools()},
		{"integers", "primes, factors, combinatorics, bits, number bases", integerTools()},
		{"statistics", "averages, spread and other summaries of numbers", statisticsTools()},
		{"geometry", "areas, volumes, distances", geometryTools()},
		{"finance", "interest, loans, prices, percentages", financeTools()},
		{"units", "convert between units of measurement", unitTools()},
		{"text", "count, search and transform text", textTools()},
		{"time", "dates, durations, time zones", timeTools()},
		{"encoding", "hashes, checksums, Base64, JSON, URLs, IP addresses", encodingTools()},
	} {
		b.Describe(source.name, source.description)
		for _, t := range source.tools {
			t.ReadOnly = true
			t.Handler = guard(t.Handler)
			b.Add(source.name, t)
		}
	}
	return b.Build()
}

// guard bounds the size of a call and shows its error to the model. That is
// safe here because these tools fail only on their arguments.
func guard(run catalog.Handler) catalog.Handler {
	return func(ctx context.Context, arguments json.RawMessage) (catalog.Result, error) {
		if len(arguments) > maxArgumentBytes {
			return catalog.Result{}, catalog.Errorf("the arguments are over %d bytes", maxArgumentBytes)
		}
		result, err := run(ctx, arguments)
		if err != nil {
			return catalog.Result{}, catalog.Errorf("%w", err)
		}
		if len(result.Parts[0].Text) > maxResultBytes {
			return catalog.Result{}, errTooLong
		}
		if !utf8.ValidString(result.Parts[0].Text) {
			return catalog.Result{}, catalog.Errorf("the result is not UTF-8 text")
		}
		return result, nil
	}
}

var errTooLong = catalog.Errorf("the result would be over %d bytes", maxResultBytes)

// fallible makes a tool from a function that may reject its arguments.
func fallible[In, Out any](name, description string, fn func(In) (Out, error)) catalog.Tool {
	return catalog.Func(name, description, func(_ context.Context, in In) (Out, error) { return fn(in) })
}

// total makes a tool from a function that has a result for all arguments.
func total[In, Out any](name, description string, fn func(In) Out) catalog.Tool {
	return fallible(name, description, func(in In) (Out, error) { return fn(in), nil })
}

type realFunc interface {
	func(a float64) float64 | func(a, b float64) float64 | func(a, b, c float64) float64 | func(a, b, c, d float64) float64
}

// formula makes a tool from a function of real numbers, whose names params
// lists, separated by spaces. fn returns NaN outside its domain.
func formula[F realFunc](name, description, params string, fn F) catalog.Tool {
	return checkedFormula(name, description, params, fn, false)
}

// measure is formula for quantities that cannot be negative.
func measure[F realFunc](name, description, params string, fn F) catalog.Tool {
	return checkedFormula(name, description, params, fn, true)
}

func checkedFormula[F realFunc](name, description, params string, fn F, nonNegative bool) catalog.Tool {
	names := strings.Fields(params)
	schema := fmt.Sprintf(`{"type":"object","properties":{"%s":{"type":"number"}},"required":["%s"],"additionalProperties":false}`,
		strings.Join(names, `":{"type":"number"},"`), strings.Join(names, `","`))
	run := func(_ context.Context, arguments json.RawMessage) (catalog.Result, error) {
		var in map[string]float64
		if err := json.Unmarshal(arguments, &in); err != nil {
			return catalog.Result{}, err
		}
		values := make([]float64, len(names))
		for i, param := range names {
			if values[i] = in[param]; nonNegative && values[i] < 0 {
				return catalog.Result{}, catalog.Errorf("%s must not be negative", param)
			}
		}
		text, err := number(apply(fn, values))
		return catalog.TextResult(text), err
	}
	return catalog.Tool{Name: name, Description: description, Schema: json.RawMessage(schema), Handler: run}
}

func apply[F realFunc](fn F, v []float64) float64 {
	switch fn := any(fn).(type) {
	case func(a float64) float64:
		return fn(v[0])
	case func(a, b float64) float64:
		return fn(v[0], v[1])
	case func(a, b, c float64) float64:
		return fn(v[0], v[1], v[2])
	case func(a, b, c, d float64) float64:
		return fn(v[0], v[1], v[2], v[3])
	}
	panic("unreachable: realFunc has no other member")
}

// number formats x. Whole numbers keep every digit that a float64 is sure of;
// others get 12, which hides rounding noise.
func number(x float64) (string, error) {
	switch {
	case math.IsNaN(x):
		return "", catalog.Errorf("the result is undefined for these arguments")
	case math.IsInf(x, 0):
		return "", catalog.Errorf("the result is infinite or too large")
	case x == math.Trunc(x) && math.Abs(x) < 1<<53:
		return strconv.FormatInt(int64(x), 10), nil
	}
	return strconv.FormatFloat(x, 'g', 12, 64), nil
}

// within returns an error unless the named argument is from low to high.
func within(name string, n, low, high int64) error {
	if n < low || n > high {
		return catalog.Errorf("%s must be from %d to %d", name, low, high)
	}
	return nil
}
