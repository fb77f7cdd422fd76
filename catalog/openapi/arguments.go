package openapi

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// arguments gathers the one flat object that a model fills in.
type arguments struct {
	schema *schema
	taken  map[string]int // how often each name was asked for
}

func newArguments(d *document) *arguments {
	closed := keyword{name: "additionalProperties", value: "false"} // A misspelt argument must not be dropped silently.
	return &arguments{&schema{doc: d, loaded: true, types: []string{"object"}, keywords: []keyword{closed}}, map[string]int{}}
}

// unportable matches what some provider refuses in the name of an argument.
var unportable = lazy.Regexp(`[^a-zA-Z0-9_.-]+`)

// meaningful matches those of such characters that do more than separate words, as in "name~" or "名前".
var meaningful = lazy.Regexp(`[^a-zA-Z0-9_.\-\[\]$@:/ ]`)

// comparisons spell out the signs that tell parameters such as "Date<" and "Date>" apart.
var comparisons = strings.NewReplacer("<=", "_lte", ">=", "_gte", "!=", "_ne", "<", "_lt", ">", "_gt")

// add declares an argument and returns its name. That is the given name, made
// portable, and led by its place, as in "query_id", if another argument has it.
func (a *arguments) add(name, place string, s *schema, required bool) string {
	const maxNameBytes = 48 // leaves room for a place and a number within 64
	portable := plain.Cut(comparisons.Replace(name), maxNameBytes)
	inDoubt := portable != name || meaningful().MatchString(name)
	if unportable().MatchString(portable) {
		portable = cmp.Or(strings.Trim(unportable().ReplaceAllString(portable, "_"), "_"), place)
	}
	if a.taken[portable] > 0 {
		portable, inDoubt = place+"_"+portable, true
	}
	for stem := portable; a.taken[portable] > 0; {
		a.taken[stem]++
		portable = stem + "_" + strconv.Itoa(a.taken[stem])
	}
	a.taken[portable]++
	if portable != name && s.load() == nil && (inDoubt || s.description == "") {
		s = s.noted(fmt.Sprintf(textRenamed, name, place))
	}
	if s.load() == nil && s.readOnly { // The mark means nothing on a parameter or a whole body.
		writable := *s
		writable.readOnly, writable.alias, s = false, nil, &writable
	}
	a.schema.properties = append(a.schema.properties, property{portable, s})
	if required {
		a.schema.required = append(a.schema.required, portable)
	}
	return strings.Clone(portable)
}

// fallbackOf returns the JSON to send for a parameter that the model leaves out, or "". A server applies
// the default of an optional parameter itself, but a header with a default, such as a version, is often needed.
func fallbackOf(s *schema, required bool, in string) string {
	if s.load() != nil || !required && in != inHeader {
		return ""
	}
	k, _ := s.keyword("default")
	if value := gjson.Parse(k.value); value.Type == gjson.Null || value.String() == "" {
		return ""
	}
	return strings.Clone(k.value)
}

// fillDefaults adds to a call's arguments the defaults that must be sent.
func (e *endpoint) fillDefaults(arguments object) {
	fill := func(argument, fallback string) {
		if fallback != "" && arguments[argument].Type == gjson.Null {
			arguments[argument] = gjson.Parse(fallback)
		}
	}
	for _, p := range e.parameters {
		fill(p.argument, p.fallback)
	}
	if e.body != nil {
		for _, m := range e.body.members {
			fill(m.argument, m.fallback)
		}
	}
}
