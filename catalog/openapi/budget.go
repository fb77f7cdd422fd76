package openapi

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	toolschema "github.com/toolcrib/toolcrib/internal/schema"
)

// A detail says how much of a schema the model is shown.
type detail struct {
	// depth is how many levels of arguments are spelled out.
	depth int
	// These are the most bytes in the description of an argument, in that of
	// anything inside one, and in an enum.
	topText, innerText, enum int
}

const (
	everything = math.MaxInt
	// deepest keeps a schema well within the nesting that a catalog takes.
	deepest = 12
)

// details are tried in order until the schema fits its budget. Prose goes before
// structure does, since a model cannot guess the name of a field.
var details = []detail{
	{deepest, 4000, 4000, everything},
	{deepest, 400, 160, everything},
	{deepest, 200, 60, 1000},
	{deepest, 200, 0, 1000},
	{5, 200, 0, 1000},
	{4, 160, 0, 1000},
	{3, 120, 0, 400},
	{2, 120, 0, 400},
	{1, 120, 0, 400},
	{1, 40, 0, 200},
	{1, 0, 0, 0},
}

var errTooLarge = fmt.Errorf("its schema is larger than the limit of %d KiB", toolschema.MaxBytes>>10)

// render returns the JSON Schema that checks a call. If that is not also fit for
// the model, because it is over budget or recursive, it returns a shorter one too.
func render(root *schema, budget int) (full, shown []byte, err error) {
	var r *renderer
	for i, d := range details {
		r = &renderer{detail: d, limit: min(budget, toolschema.MaxBytes), loose: i > 0}
		if i == len(details)-1 {
			r.limit = toolschema.MaxBytes // Every argument is named, whatever the budget.
		}
		err = r.write(root, 0)
		if root.doc.work += r.out.Len(); !errors.Is(err, errTooLarge) {
			break
		}
	}
	switch {
	case err != nil:
		return nil, nil, err
	case !r.loose && !r.cut:
		return r.out.Bytes(), nil, nil
	case !r.loose:
		r = &renderer{detail: r.detail, limit: toolschema.MaxBytes, loose: true}
		if err := r.write(root, 0); err != nil {
			return nil, nil, err
		}
	}
	full, err = renderConstraints(root)
	if root.doc.work += len(full); err != nil {
		return nil, nil, err
	}
	return full, r.out.Bytes(), nil
}

// renderConstraints writes every constraint of a schema and no prose. What may be
// shared or recursive is written once, under $defs.
func renderConstraints(root *schema) ([]byte, error) {
	r := &renderer{detail: detail{depth: everything, enum: everything}, limit: toolschema.MaxBytes, numbers: map[*schema]int{}}
	err := r.writeKeywords(root, 0)
	if err != nil || len(r.definitions) == 0 {
		return r.out.Bytes(), err
	}
	r.out.Truncate(r.out.Len() - len("}"))
	r.out.WriteString(`,"$defs":{`)
	for i := 0; i < len(r.definitions) && err == nil; i++ { // The list grows on the way.
		r.key(strconv.Itoa(i))
		err = r.writeKeywords(r.definitions[i], 1)
	}
	r.out.WriteString("}}")
	return r.out.Bytes(), err
}
