package goschema

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Tags are what a struct field's tags say about its property.
type Tags struct {
	Name     string // "" if the json tag gives none
	Optional bool
	Hidden   bool // from the model, by jsonschema:"-"
	Quoted   bool // by the json tag's string option
	// Described holds the tags other than json that shape the schema, as they were written.
	Described []string

	inline, nullable bool
	keywords, extras []keyword
}

// A keyword is one key=value of a tag.
type keyword struct{ key, value string }

// Has reports whether the tags set a keyword, such as "enum".
func (t *Tags) Has(key string) bool {
	return slices.ContainsFunc(t.keywords, func(k keyword) bool { return k.key == key })
}

var (
	ownTags = []string{"jsonschema_description", "jsonschema", "jsonschema_extras"}
	// keywordTags are the keywords that go-openai and others write as tags of their own.
	keywordTags = []string{
		"description", "enum", "required", "nullable", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum",
		"multipleOf", "minLength", "maxLength", "pattern", "minItems", "maxItems", "uniqueItems",
	}
	// schemaTags are all that shape a schema. Of two that disagree, the later one wins.
	schemaTags = slices.Concat(keywordTags, ownTags)
)

// ParseTags reads a field's tags. It refuses whatever would be dropped silently.
func ParseTags(tag reflect.StructTag) (Tags, error) {
	var t Tags
	if err := checkTagKeys(tag); err != nil {
		return t, err
	}
	name, options, _ := strings.Cut(tag.Get("json"), ",")
	t.Name = name
	for option := range strings.SplitSeq(options, ",") {
		t.Optional = t.Optional || slices.Contains([]string{"omitempty", "omitzero"}, strings.TrimSpace(option))
		t.Quoted = t.Quoted || option == "string"
		t.inline = t.inline || option == "inline"
	}
	for _, key := range schemaTags {
		if !strings.Contains(string(tag), key) { // much quicker than parsing the tag again
			continue
		}
		if value := tag.Get(key); value != "" {
			t.Described = append(t.Described, key+":"+strconv.Quote(value))
			if err := t.add(key, value); err != nil {
				return t, err
			}
		}
	}
	return t, nil
}

// checkTagKeys refuses a tag of ours that is misspelt, or that Go cannot parse.
func checkTagKeys(tag reflect.StructTag) error {
	for _, key := range keysOf(string(tag)) {
		if key == "json" || slices.Contains(schemaTags, key) {
			if _, ok := tag.Lookup(key); !ok {
				return fmt.Errorf(`the %s tag is malformed; write key:"value", with spaces between tags and each backslash doubled`, key)
			}
		} else if meant := nearest(key, append(ownTags, "description")); meant != "" {
			return fmt.Errorf("the tag %s is unknown; did you mean %s?", key, meant)
		} else if strings.HasPrefix(key, "jsonschema") {
			return fmt.Errorf("the tag %s is unknown; use one of %s", key, strings.Join(ownTags, ", "))
		}
	}
	return nil
}

// keysOf returns the keys of a struct tag, also those after a place where Go's own parser gives up.
func keysOf(tag string) (keys []string) {
	for {
		end := strings.IndexAny(tag, ":=")
		if end < 0 {
			return keys
		}
		words := strings.FieldsFunc(tag[:end], func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		if len(words) > 0 {
			keys = append(keys, words[len(words)-1])
		}
		tag = strings.TrimSpace(tag[end+1:])
		if value, err := strconv.QuotedPrefix(tag); err == nil {
			tag = tag[len(value):]
		} else {
			_, tag, _ = strings.Cut(tag, " ")
		}
	}
}

// nearest returns the name that word is probably a slip for, or "".
func nearest(word string, names []string) string {
	for _, name := range names {
		if levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(name)) <= len(name)/5 {
			return name
		}
	}
	return ""
}

func (t *Tags) add(tagName, value string) error {
	switch tagName {
	case "jsonschema_description":
		return t.set("description", value)
	case "enum":
		for choice := range strings.SplitSeq(value, ",") {
			t.keywords = append(t.keywords, keyword{"enum", strings.TrimSpace(choice)})
		}
	case "jsonschema", "jsonschema_extras":
		for _, part := range splitAtCommas(value) {
			if err := t.addPart(tagName, part); err != nil {
				return err
			}
		}
	default:
		return t.set(tagName, value)
	}
	return nil
}

// flags are the keywords that need no value.
var flags = []string{"required", "optional", "omitempty", "nullable", "uniqueItems", "readOnly", "writeOnly", "deprecated"}

func (t *Tags) addPart(tagName, part string) error {
	key, value, hasValue := strings.Cut(part, "=")
	switch key = strings.TrimSpace(key); {
	case key == "" && !hasValue:
	case key == "-" && !hasValue:
		t.Hidden = true
	case tagName == "jsonschema_extras" && hasValue:
		t.extras = append(t.extras, keyword{key, value})
	case hasValue:
		return t.set(key, value)
	case slices.Contains(flags, key):
		return t.set(key, "true")
	default:
		return fmt.Errorf(`the %s tag has %q, which is not key=value; write a comma as \\, and a description in the tag jsonschema_description`, tagName, part)
	}
	return nil
}

func (t *Tags) set(key, value string) error {
	if slices.Contains(flags, key) {
		on, err := strconv.ParseBool(value)
		if err != nil {
			return fmt.Errorf("%s must be true or false, not %q", key, value)
		}
		value = strconv.FormatBool(on)
	}
	switch {
	case key == "required":
		t.Optional = value == "false"
	case key == "optional" || key == "omitempty":
		t.Optional = value == "true"
	case key == "nullable":
		t.nullable = value == "true"
	case !slices.Contains(keywordNames, key):
		return unknownKeyword(key)
	}
	t.keywords = append(t.keywords, keyword{key, value})
	return nil
}

func unknownKeyword(key string) error {
	meant := map[string]string{"min": "minimum, minLength or minItems", "max": "maximum, maxLength or maxItems", "desc": "description"}[key]
	if meant == "" {
		meant = nearest(key, slices.Concat(keywordNames, flags))
	}
	if meant == "" {
		return fmt.Errorf("the jsonschema tag has the unknown key %q; put keywords of your own in jsonschema_extras", key)
	}
	return fmt.Errorf("the jsonschema tag has the unknown key %q; did you mean %s?", key, meant)
}

// splitAtCommas splits a tag's value at each comma that has no backslash before it.
func splitAtCommas(value string) []string {
	var parts []string
	for part := range strings.SplitSeq(value, ",") {
		if last := len(parts) - 1; last >= 0 && strings.HasSuffix(parts[last], `\`) {
			parts[last] = strings.TrimSuffix(parts[last], `\`) + "," + part
		} else {
			parts = append(parts, part)
		}
	}
	return parts
}
