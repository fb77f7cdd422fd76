package openapi

import (
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/toolcrib/toolcrib/internal/lazy"
)

// A pair is a name, and a value that is already escaped.
type pair struct{ name, value string }

func joinPairs(pairs []pair, separator string) string {
	joined := make([]string, len(pairs))
	for i, p := range pairs {
		joined[i] = percentEncode(p.name) + "=" + p.value
	}
	return strings.Join(joined, separator)
}

// percentEncode escapes all but letters, digits and "-._~", so its result is plain text anywhere in a URL.
func percentEncode(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// harmlessReserved restores the reserved characters that cannot end a value in a query.
var harmlessReserved = strings.NewReplacer(
	"%3A", ":", "%2F", "/", "%3F", "?", "%40", "@", "%21", "!", "%24", "$", "%27", "'",
	"%28", "(", "%29", ")", "%2A", "*", "%2C", ",",
)

// escapedTwice matches an escape in a value that has been escaped again. With allowReserved, it passes as it was.
var escapedTwice = lazy.Regexp(`%25([0-9A-Fa-f]{2})`)

func (p *parameter) escape(text string) string {
	switch {
	case p.in == inHeader:
		return text
	case p.in == inPath && p.allowReserved:
		return strings.ReplaceAll(percentEncode(text), "%2F", "/")
	case p.in == inQuery && p.allowReserved:
		return escapedTwice().ReplaceAllString(harmlessReserved.Replace(percentEncode(text)), "%$1")
	}
	return percentEncode(text)
}

// scalar returns a value as plain text. What has no such form stays JSON.
func scalar(value gjson.Result) string {
	switch {
	case value.Type == gjson.JSON:
		return value.Get("@ugly").Raw
	case value.Type == gjson.Number && strings.ContainsAny(value.Raw, "eE"):
		return value.String() // without the exponent
	case value.Type == gjson.Number:
		// A model may write an integer as 5.0, which a server would refuse.
		if whole, fraction, _ := strings.Cut(value.Raw, "."); strings.Trim(fraction, "0") == "" {
			return whole
		}
		return value.Raw
	}
	return value.String()
}

// items returns the escaped parts of a value. Only an object's parts have names.
func (p *parameter) items(value gjson.Result) (items []pair) {
	if p.asJSON {
		return []pair{{value: p.escape(value.Get("@ugly").Raw)}}
	}
	if value.Type != gjson.JSON {
		return []pair{{value: p.escape(scalar(value))}}
	}
	for key, item := range value.ForEach {
		values := []gjson.Result{item}
		if value.IsObject() && item.IsArray() { // Its key is repeated, as that of any list in a query is.
			values = item.Array()
		}
		for _, v := range values {
			if v.Type != gjson.Null {
				items = append(items, pair{key.Str, p.escape(scalar(v))})
			}
		}
	}
	return items
}

// joined returns a value as one text: "a,b" for a list, and "k,v" or "k=v" for an object.
func (p *parameter) joined(value gjson.Result, delimiter string) string {
	var texts []string
	for _, item := range p.items(value) {
		switch {
		case !value.IsObject() || p.asJSON:
			texts = append(texts, item.value)
		case p.explode:
			texts = append(texts, p.escape(item.name)+"="+item.value)
		default:
			texts = append(texts, p.escape(item.name), item.value)
		}
	}
	if delimiter != "," && delimiter != "." {
		delimiter = p.escape(delimiter)
	}
	return strings.Join(texts, delimiter)
}

// inline returns a value as it stands in a path or a header.
func (p *parameter) inline(value gjson.Result) string {
	switch {
	case p.style == styleMatrix:
		return ";" + joinPairs(p.pairs(value), ";")
	case p.style == styleLabel && p.explode:
		return "." + p.joined(value, ".")
	case p.style == styleLabel:
		return "." + p.joined(value, p.delimiter)
	}
	return p.joined(value, p.delimiter)
}

// pairs returns a value as it stands in a query, a cookie or a form.
func (p *parameter) pairs(value gjson.Result) []pair {
	switch {
	case p.style == styleDeepObject && !p.asJSON:
		return p.appendDeep(nil, p.name, value)
	case !p.explode || p.asJSON:
		return []pair{{p.name, p.joined(value, p.delimiter)}}
	}
	pairs := p.items(value)
	if !value.IsObject() {
		for i := range pairs {
			pairs[i].name = p.name
		}
	}
	return pairs
}

// maxFlatBytes bounds a value in a query or a form, where each item repeats the keys above it.
const maxFlatBytes = 16 << 20

// flatSize returns about how many bytes a value takes in a query or a form, under a name of this length.
func flatSize(value gjson.Result, nameBytes int) (size int64) {
	if value.Type != gjson.JSON {
		return int64(nameBytes + len(value.Raw))
	}
	for key, item := range value.ForEach {
		size += flatSize(item, nameBytes+len(key.Str)+len("[0]"))
	}
	return size
}

// appendDeep writes name[key]=value. OpenAPI defines one level, and deeper ones
// follow the custom of name[key][0][key].
func (p *parameter) appendDeep(pairs []pair, name string, value gjson.Result) []pair {
	if value.Type != gjson.JSON {
		return append(pairs, pair{name, p.escape(scalar(value))})
	}
	if value.IsArray() && !value.Get("0").Exists() {
		return append(pairs, pair{name, ""}) // Left out, it would not clear the list.
	}
	for key, item := range value.ForEach {
		if item.Type != gjson.Null {
			pairs = p.appendDeep(pairs, name+"["+key.String()+"]", item)
		}
	}
	return pairs
}
