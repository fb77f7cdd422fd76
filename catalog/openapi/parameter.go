package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// A parameter says how one argument is written into a request, or into a form.
type parameter struct {
	argument, name, in string
	openapi3.SerializationMethod
	// delimiter joins the items of a list that is not exploded.
	delimiter string
	// asJSON says that the value is sent as JSON text, and has no style.
	asJSON        bool
	allowReserved bool
}

// styles are the styles that each place allows.
var styles = map[string][]string{
	openapi3.ParameterInPath:   {openapi3.SerializationSimple, openapi3.SerializationLabel, openapi3.SerializationMatrix},
	openapi3.ParameterInHeader: {openapi3.SerializationSimple},
	openapi3.ParameterInCookie: {openapi3.SerializationForm},
	openapi3.ParameterInQuery: {
		openapi3.SerializationForm, openapi3.SerializationSpaceDelimited,
		openapi3.SerializationPipeDelimited, openapi3.SerializationDeepObject,
	},
}

// delimiters are those of OpenAPI's styles and Swagger's collection formats that do not use a comma.
var delimiters = map[string]string{
	openapi3.SerializationSpaceDelimited: " ", openapi3.SerializationPipeDelimited: "|",
	"ssv": " ", "pipes": "|", "tsv": "\t",
}

// parameter reads a parameter of the path, query, headers or cookies.
func (d *document) parameter(o object) (parameter, *schema, error) {
	p, err := d.serialization(o.text("name"), o.text("in"), o)
	if err != nil {
		return p, nil, err
	}
	if p.in != openapi3.ParameterInPath && p.in != openapi3.ParameterInQuery && !httpguts.ValidHeaderFieldName(p.name) {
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
	declared := openapi3.Parameter{Name: name, In: in, Style: o.text("style")}
	format := o.text("collectionFormat")
	if _, given := o["explode"]; given {
		declared.Explode = new(o.flag("explode"))
	} else if d.swagger {
		declared.Explode = new(format == "multi")
	}
	method, err := declared.SerializationMethod()
	if err != nil {
		return parameter{}, fmt.Errorf("%q is not a place for a parameter", plain.Cut(in, 40))
	}
	if !slices.Contains(styles[in], method.Style) {
		return parameter{}, fmt.Errorf("the style %q cannot be used in the %s", plain.Cut(method.Style, 40), in)
	}
	return parameter{
		name: name, in: in, SerializationMethod: *method,
		delimiter: cmp.Or(delimiters[format], delimiters[method.Style], ","), allowReserved: o.flag("allowReserved"),
	}, nil
}
