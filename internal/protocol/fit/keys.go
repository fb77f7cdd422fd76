package fit

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
)

const (
	maxKeyLen = 64
	// original names the copy of a schema that its own references point to once its keys are renamed.
	original = portable.PlaceholderPrefix + "original"
)

// A renaming maps a schema's illegal keys to legal ones and back. It depends
// only on the schema, so nothing has to be stored.
type renaming struct{ toWire, fromWire map[string]string }

func isLegalKey(key string) bool {
	return portable.LegalID(strings.ReplaceAll(key, ".", "_"))
}

func renamingOf(root string) renaming {
	var illegal []string
	for key := range gjson.Get(root, "properties").ForEach {
		if !isLegalKey(key.Str) {
			illegal = append(illegal, key.Str)
		}
	}
	if illegal == nil {
		return renaming{}
	}
	taken := map[string]bool{}
	for key := range gjson.Get(root, "properties").ForEach {
		taken[key.Str] = true
	}
	r := renaming{map[string]string{}, map[string]string{}}
	tried := map[string]int{} // how many numbers each stem has had
	for _, key := range illegal {
		stem := cmp.Or(plain.Cut(portable.ScrubName(key), maxKeyLen), "arg")
		legal := stem
		for taken[legal] {
			tried[stem]++
			number := "_" + strconv.Itoa(tried[stem]+1)
			legal = plain.Cut(stem, maxKeyLen-len(number)) + number
		}
		taken[legal], r.toWire[key], r.fromWire[legal] = true, legal, key
	}
	return r
}

// schema returns root with its top-level properties renamed.
func (r renaming) schema(root string) string {
	o := objectOf(withSelfReferencesMoved(root))
	properties := objectOf(o.get("properties"))
	for i, p := range properties {
		legal, renamed := r.toWire[p.key]
		if !renamed {
			continue
		}
		properties[i].key = legal
		if p.raw != "false" { // descriptions and the gate's errors still use the old name
			properties[i].raw = objectOf(p.raw).withNote(fmt.Sprintf(textStandsFor, p.key)).String()
		}
	}
	o = o.with("properties", properties.String())
	if required := o.get("required"); required != "" {
		o = o.with("required", mapList(required, func(key gjson.Result) string {
			return plain.JSON(cmp.Or(r.toWire[key.Str], key.Str))
		}))
	}
	// These may speak of the old names.
	return o.without("dependentRequired", "dependentSchemas", "dependencies", "propertyNames", "if", "then", "else", "not", "examples", "default").String()
}

// withSelfReferencesMoved points the references to root, or to its properties, at
// a copy of it. Only top-level keys are renamed, so nested values keep the old ones.
func withSelfReferencesMoved(root string) string {
	moved := rewrite(root, func(o, _ object) object {
		if ref := gjson.Parse(o.get("$ref")).Str; ref == "#" || strings.HasPrefix(ref, "#/properties/") {
			return o.with("$ref", plain.JSON("#/$defs/"+original+ref[1:]))
		}
		return o
	})
	if moved == root {
		return root
	}
	o := objectOf(moved)
	copied := objectOf(moved).without("$defs", "definitions", "$id", "$schema")
	return o.with("$defs", objectOf(o.get("$defs")).with(original, copied.String()).String()).String()
}

// renameKeys returns arguments with their top-level keys renamed, and all other
// bytes kept. A key stays if its new name is there too: the gate then sees both.
func renameKeys(arguments string, to map[string]string) string {
	if to == nil {
		return arguments
	}
	trimmed := strings.TrimSpace(arguments)
	object, err := plain.ParseObject(trimmed)
	if err != nil {
		return arguments
	}
	present := object.Map()
	var b strings.Builder
	copied := 0
	for key := range object.ForEach {
		if name, renamed := to[key.Str]; renamed && !present[name].Exists() {
			b.WriteString(trimmed[copied:key.Index] + plain.JSON(name))
			copied = key.Index + len(key.Raw)
		}
	}
	return b.String() + trimmed[copied:]
}
