package plain

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// MaxDepth is how deeply a schema or a call's arguments may nest.
const MaxDepth = 100

// ParseObject checks that text is one JSON object of bounded depth.
func ParseObject(text string) (gjson.Result, error) {
	if err := CheckJSON(text); err != nil {
		return gjson.Result{}, err
	}
	v := gjson.Parse(text)
	if !v.IsObject() {
		return v, errors.New("is not a JSON object")
	}
	return v, nil
}

// CheckJSON checks that text is one JSON value of bounded depth.
func CheckJSON(text string) error {
	if err := CheckDepth(text); err != nil {
		return err
	}
	if !gjson.Valid(text) || !utf8.ValidString(text) {
		return errors.New("is not valid JSON")
	}
	return nil
}

// CheckDepth refuses JSON text that nests deeper than [MaxDepth].
func CheckDepth(text string) error {
	if depth, _ := Measure(text); depth > MaxDepth {
		return fmt.Errorf("is nested deeper than the limit of %d", MaxDepth)
	}
	return nil
}
