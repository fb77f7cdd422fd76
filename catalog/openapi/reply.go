package openapi

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
)

// maxReturned bounds the fields of a reply that are kept as search data.
const maxReturned = 64

// usefulHeaders are the headers of a reply that a model reads, whatever the document lists.
var usefulHeaders = []string{"Link", "Location", "Retry-After"}

// successes returns what the document says of the operation's successful replies.
// A flaw in one is passed over, since no call depends on it.
func (op *operation) successes() (all []object) {
	responses := objectOf(op.own["responses"])
	for _, status := range slices.Sorted(maps.Keys(responses)) {
		if strings.HasPrefix(status, "2") {
			response, _ := op.doc.resolve(responses[status])
			all = append(all, response)
		}
	}
	return all
}

// responses returns the media type to ask for, and the headers of a reply that the model reads.
func (op *operation) responses(api *client) (accept string, headers []string) {
	offered := op.swaggerMediaTypes("produces")
	headers = slices.Clone(usefulHeaders)
	for _, response := range op.replies {
		for mediaType := range response["content"].ForEach {
			offered = append(offered, mediaType.Str)
		}
		for name := range objectOf(response["headers"]) {
			if !api.withholds(inHeader, name) {
				headers = append(headers, strings.Clone(http.CanonicalHeaderKey(name)))
			}
		}
	}
	if i := slices.IndexFunc(offered, isJSON); i >= 0 && isHeaderValue(offered[i]) {
		accept = strings.Clone(offered[i]) + ", */*;q=0.5"
	}
	slices.Sort(headers)
	return accept, slices.Compact(headers)
}

// returns gives the fields of the operation's first reply that has any.
func (op *operation) returns() []string {
	for _, response := range op.replies {
		declared := response["schema"]
		for mediaType, content := range response["content"].ForEach {
			if kindOf(mediaType.Str) == bodyJSON && !declared.Exists() {
				declared = content.Get("schema")
			}
		}
		if fields := op.doc.schemaOf(declared).returned(); fields != nil {
			return fields
		}
	}
	return nil
}

// identifier matches the name of a field that other operations are likely to take.
var identifier = lazy.Regexp(`(?:^|[._-])(?:s?id|uu?id|key|name|number|slug)$|(?:Id|ID)$`)

// returned gives the paths of a value's fields, two levels deep and through lists. Identifiers come first.
func (s *schema) returned() []string {
	var identifiers, outer, inner []string
	for _, p := range s.fields() {
		if identifier().MatchString(p.name) {
			identifiers = append(identifiers, p.name)
		} else {
			outer = append(outer, p.name)
		}
	}
	for _, p := range s.fields() {
		if len(identifiers) >= maxReturned {
			break
		}
		for _, field := range p.schema.fields() {
			if identifier().MatchString(field.name) {
				identifiers = append(identifiers, p.name+"."+field.name)
			} else if len(outer)+len(inner) < maxReturned {
				inner = append(inner, p.name+"."+field.name)
			}
		}
	}
	all := slices.Concat(identifiers, outer, inner)
	all = slices.Clone(all[:min(len(all), maxReturned)])
	for i := range all {
		all[i] = strings.Clone(all[i]) // The tool must not keep the whole document in memory.
	}
	return all
}

// fields returns the properties of a value, of its items and of its alternatives.
func (s *schema) fields() (all []property) {
	seen := map[string]bool{}
	for _, leaf := range s.leaves() {
		for _, p := range leaf.properties {
			if !seen[p.name] {
				all, seen[p.name] = append(all, p), true
			}
		}
	}
	return all
}

// linkOperations gives each operation the reads whose replies the document links to it, and that so find its arguments.
func linkOperations(all []*operation) {
	byName, byRoute := map[string]*operation{}, map[string]*operation{}
	for _, op := range all {
		op.replies = op.successes()
		byName[op.name], byRoute[op.path+"/"+strings.ToLower(op.method)] = op, op
	}
	for _, op := range all {
		for _, response := range op.replies {
			for _, value := range objectOf(response["links"]) {
				link, _ := op.doc.resolve(value)
				target := byName[link["operationId"].Str]
				if route, local := strings.CutPrefix(link["operationRef"].Str, "#/paths/"); local {
					target = byRoute[pointerEscapes.Replace(braceEscapes.Replace(route))]
				}
				if target != nil && target != op && onlyReads(op.method) {
					target.linkedFrom = append(target.linkedFrom, op.name)
				}
			}
		}
	}
}

var braceEscapes = strings.NewReplacer("%7B", "{", "%7D", "}", "%7b", "{", "%7d", "}")
