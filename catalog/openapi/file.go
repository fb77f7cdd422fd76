package openapi

import (
	"cmp"
	"encoding/base64"
	"mime"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/lazy"
)

// A fileRule says whether the values of a multipart form's field are files.
type fileRule int

const (
	neverFile fileRule = iota
	// fileIfDataURL is for a field that may be a file or something else.
	fileIfDataURL
	alwaysFile
)

// fileRuleOf looks through a schema's lists and alternatives, since an optional upload is
// often written as a file or null. A value of no type may be a file too.
func fileRuleOf(s *schema, contentTypes []string) fileRule {
	opaque := slices.ContainsFunc(contentTypes, func(t string) bool { return kindOf(t) == bodyBytes || essence(t) == "*/*" })
	var files, others, untyped bool
	for _, leaf := range s.leaves() {
		format, _ := leaf.keyword("format")
		_, isEncoded := leaf.keyword("contentEncoding")
		switch isUntyped := leaf.types == nil && leaf.properties == nil; {
		case slices.Equal(leaf.types, []string{"null"}):
		case leaf.isBinary() || opaque && (isUntyped || leaf.is("string")) && format.value == "" && !isEncoded:
			files = true
		case isUntyped:
			untyped = true
		default:
			others = true
		}
	}
	switch {
	case files && !others:
		return alwaysFile
	case files || untyped:
		return fileIfDataURL
	}
	return neverFile
}

type file struct {
	name, mediaType string
	data            []byte
}

// dataURL matches the start of a data URL, with its media type and whether it is in base64.
var dataURL = lazy.Regexp(`^data:(?:(.*?)(;base64)|([\w.+-]+/[^,\s]+)),`)

// readFile reads a file argument, which is the file's text or a data URL. It is never a path.
// declared are the media types that the document allows, if it names any.
func readFile(argument string, declared []string) (_ file, err error) {
	f := file{data: []byte(argument)}
	if m := dataURL().FindStringSubmatch(argument); m != nil {
		mediaType, parameters, err := mime.ParseMediaType(cmp.Or(m[1], m[3], mediaBytes))
		if err == nil {
			f.data, err = decodeData(argument[len(m[0]):], m[2] != "")
		}
		if err != nil || !isHeaderValue(parameters["name"]) {
			return f, catalog.Errorf(textBadDataURL)
		}
		if f.mediaType = mediaType; parameters["name"] != "" {
			f.name = path.Base(strings.ReplaceAll(parameters["name"], `\`, "/"))
		}
	}
	f.mediaType, err = f.label(declared)
	return f, err
}

func decodeData(encoded string, isBase64 bool) ([]byte, error) {
	if isBase64 {
		return base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\r\n"))
	}
	text, err := url.PathUnescape(encoded)
	return []byte(text), err
}

// label returns the file's own media type if the document allows that. It never calls a file what it is known not to be.
func (f file) label(declared []string) (string, error) {
	own := cmp.Or(f.mediaType, mediaBytes)
	if len(declared) == 0 {
		return own, nil
	}
	unknown := own == mediaBytes
	if unknown {
		own = essence(http.DetectContentType(f.data))
	}
	i := slices.IndexFunc(declared, func(t string) bool { return covers(t, own) })
	switch {
	case i >= 0 && strings.Contains(declared[i], "*"):
		return own, nil
	case i >= 0:
		return declared[i], nil
	case slices.ContainsFunc(declared, func(t string) bool { return essence(t) == mediaBytes }):
		return mediaBytes, nil
	case unknown && !strings.Contains(declared[0], "*"):
		return declared[0], nil
	}
	return "", catalog.Errorf(textFileType, strings.Join(declared, ", "))
}
