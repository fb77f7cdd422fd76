package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// A parameter says how one argument is written into a request, or into a form.
type parameter struct {
	argument, name, in string
	style              string
	explode            bool
	// fallback is the JSON that is sent if the model gives none.
	fallback string
	// delimiter joins the items of a list that is not exploded.
	delimiter string
	// asJSON says that the value is sent as JSON text, and has no style.
	asJSON        bool
	allowReserved bool
}

// The places of a parameter.
const (
	inPath   = "path"
	inQuery  = "query"
	inHeader = "header"
	inCookie = "cookie"
)

// The styles in which a parameter is written.
const (
	styleSimple         = "simple"
	styleLabel          = "label"
	styleMatrix         = "matrix"
	styleForm           = "form"
	styleSpaceDelimited = "spaceDelimited"
	stylePipeDelimited  = "pipeDelimited"
	styleDeepObject     = "deepObject"
)

// styles are the styles that each place allows, with its default first.
var styles = map[string][]string{
	inPath:   {styleSimple, styleLabel, styleMatrix},
	inHeader: {styleSimple},
	inCookie: {styleForm},
	inQuery:  {styleForm, styleSpaceDelimited, stylePipeDelimited, styleDeepObject},
}

// delimiters are those of OpenAPI's styles and Swagger's collection formats that do not use a comma.
var delimiters = map[string]string{
	styleSpaceDelimited: " ", stylePipeDelimited: "|",
	"ssv": " ", "pipes": "|", "tsv": "\t",
}

// parameter reads a parameter of the path, query, headers or cookies.
func (d *document) parameter(o object) (parameter, *schema, error) {
	p, err := d.serialization(o.text("name"), o.text("in"), o)
	if err != nil {
		return p, nil, err
	}
	if p.in != inPath && p.in != inQuery && !httpguts.ValidHeaderFieldName(p.name) {
		return p, nil, errors.New("HTTP does not allow this name")
	}
	s := d.parameterSchema(o)
	for mediaType, content := range o["content"].ForEach {
		s, p.asJSON = d.schemaOf(content.Get("schema")), isJSON(mediaType.Str)
	}
	return p, s.described(o["description"].Str), nil
}

// parameterSchema returns a parameter's schema. Swagger puts its keywords in the parameter itself.
func (d *document) parameterSchema(o object) *schema {
	if value, found := o["schema"]; found {
		return d.schemaOf(value)
	}
	var members []string
	for _, key := range slices.Concat([]string{"type", "items", "uniqueItems", "exclusiveMinimum", "exclusiveMaximum"}, plainKeywords) {
		if value, found := o[key]; found {
			members = append(members, `"`+key+`":`+value.Raw)
		}
	}
	return d.schemaOf(gjson.Parse("{" + strings.Join(members, ",") + "}"))
}

// serialization reads the style in a parameter, or in the encoding of a form's field.
func (d *document) serialization(name, in string, o object) (parameter, error) {
	allowed, known := styles[in]
	if !known {
		return parameter{}, fmt.Errorf("%q is not a place for a parameter", plain.Cut(in, 40))
	}
	style, format := cmp.Or(o.text("style"), allowed[0]), o.text("collectionFormat")
	if !slices.Contains(allowed, style) {
		return parameter{}, fmt.Errorf("the style %q cannot be used in the %s", plain.Cut(style, 40), in)
	}
	explode := style == styleForm || style == styleDeepObject
	if _, given := o["explode"]; given {
		explode = o.flag("explode")
	} else if d.swagger {
		explode = format == "multi"
	}
	return parameter{
		name: name, in: in, style: style, explode: explode,
		delimiter: cmp.Or(delimiters[format], delimiters[style], ","), allowReserved: o.flag("allowReserved"),
	}, nil
}
