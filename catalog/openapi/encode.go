package openapi

import (
	"bytes"
	"cmp"
	"mime/multipart"
	"net/textproto"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// value returns the body that a call's arguments give. It does not exist if none is to be sent.
func (b *body) value(arguments object) gjson.Result {
	if b.argument != "" {
		if value := arguments[b.argument]; value.Type != gjson.Null || b.required && b.kind == bodyJSON {
			return value
		}
		return gjson.Result{}
	}
	var members []string
	for _, m := range b.members {
		if value, given := arguments[m.argument]; given {
			members = append(members, plain.JSON(m.name)+":"+value.Raw)
		}
	}
	if members == nil && !b.required {
		return gjson.Result{}
	}
	return gjson.Parse("{" + strings.Join(members, ",") + "}")
}

// encode returns the bytes of a body, and its Content-Type.
func (b *body) encode(value gjson.Result) (data []byte, contentType string, _ error) {
	if b.kind != bodyJSON && flatSize(value, 0) > maxFlatBytes {
		return nil, "", catalog.Errorf(textTooLarge, maxFlatBytes>>20)
	}
	switch b.kind {
	case bodyJSON:
		if value.IsArray() && b.listType != "" {
			return pretty.Ugly([]byte(value.Raw)), b.listType, nil
		}
		return pretty.Ugly([]byte(value.Raw)), b.mediaType, nil
	case bodyText:
		return []byte(scalar(value)), b.mediaType, nil
	case bodyForm:
		var pairs []pair
		for name, item := range value.ForEach {
			if item.Type != gjson.Null {
				pairs = append(pairs, b.field(name.Str).formPairs(item)...)
			}
		}
		return []byte(joinPairs(pairs, "&")), b.mediaType, nil
	case bodyMultipart:
		return b.encodeMultipart(value)
	default:
		f, err := readFile(value.String(), b.fileTypes)
		return f.data, f.mediaType, err
	}
}

// field returns how a form's field is written. One that is not declared gets the defaults.
func (b *body) field(name string) field {
	if f, declared := b.fields[name]; declared {
		return f
	}
	return field{files: fileIfDataURL, parameter: parameter{name: name, in: inQuery, style: styleForm, explode: true}}
}

func (f field) formPairs(value gjson.Result) []pair {
	f.asJSON = !f.styled && (value.IsObject() || isJSON(f.contentType()))
	return f.pairs(value)
}

func (b *body) encodeMultipart(value gjson.Result) (data []byte, contentType string, _ error) {
	var out bytes.Buffer
	w := multipart.NewWriter(&out)
	for name, item := range value.ForEach {
		if !isHeaderValue(name.Str) {
			return nil, "", catalog.Errorf(textControlCharacter, name.Str)
		}
		if item.Type == gjson.Null {
			continue
		}
		if err := b.field(name.Str).writeParts(w, item); err != nil {
			return nil, "", err
		}
	}
	err := w.Close()
	return out.Bytes(), w.FormDataContentType(), err
}

// writeParts writes one field of a multipart form. Each item of a list is a part of its own.
func (f field) writeParts(w *multipart.Writer, value gjson.Result) error {
	if f.styled && !f.isFile(value) {
		for _, p := range f.pairs(value) {
			text, _ := url.PathUnescape(p.value) // It was escaped by pairs.
			if !isHeaderValue(p.name) {
				return catalog.Errorf(textControlCharacter, p.name)
			}
			if err := w.WriteField(p.name, text); err != nil {
				return err
			}
		}
		return nil
	}
	items := []gjson.Result{value}
	if value.IsArray() && !isJSON(f.contentType()) {
		items = value.Array()
	}
	for _, item := range items {
		if item.Type == gjson.Null {
			continue
		}
		if err := f.writePart(w, item); err != nil {
			return err
		}
	}
	return nil
}

func (f field) isFile(value gjson.Result) bool {
	return f.files == alwaysFile || f.files == fileIfDataURL && dataURL().MatchString(value.Str)
}

var quoteEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (f field) writePart(w *multipart.Writer, value gjson.Result) error {
	disposition := `form-data; name="` + quoteEscapes.Replace(f.name) + `"`
	data, contentType := []byte(scalar(value)), f.contentType()
	switch {
	case f.isFile(value):
		given, err := readFile(value.String(), f.contentTypes)
		if err != nil {
			return err
		}
		disposition = multipart.FileContentDisposition(f.name, cmp.Or(given.name, f.name))
		data, contentType = given.data, given.mediaType
	case isJSON(contentType) || contentType == "" && value.Type == gjson.JSON:
		data, contentType = pretty.Ugly([]byte(value.Raw)), cmp.Or(contentType, mediaJSON)
	}
	header := textproto.MIMEHeader{"Content-Disposition": {disposition}}
	if contentType != "" {
		header.Set("Content-Type", contentType)
	}
	part, err := w.CreatePart(header)
	if err == nil {
		_, err = part.Write(data)
	}
	return err
}
