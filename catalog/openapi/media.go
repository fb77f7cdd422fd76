package openapi

import (
	"cmp"
	"slices"
	"strings"
)

// A bodyKind is a way to write a request body. Of several that an operation takes, the lowest is used.
type bodyKind int

const (
	bodyJSON bodyKind = iota
	bodyForm
	bodyMultipart
	bodyText
	bodyBytes
)

const (
	mediaJSON       = "application/json"
	mediaJSONPatch  = "application/json-patch+json"
	mediaMergePatch = "application/merge-patch+json"
	mediaForm       = "application/x-www-form-urlencoded"
	mediaMultipart  = "multipart/form-data"
	mediaBytes      = "application/octet-stream"
)

// essence returns a media type without its parameters.
func essence(mediaType string) string {
	name, _, _ := strings.Cut(mediaType, ";")
	return strings.ToLower(strings.TrimSpace(name))
}

func isJSON(mediaType string) bool {
	name := essence(mediaType)
	return strings.HasSuffix(name, "/json") || strings.HasSuffix(name, "+json")
}

func isJSONPatch(mediaType string) bool { return essence(mediaType) == mediaJSONPatch }

func kindOf(mediaType string) bodyKind {
	switch name := essence(mediaType); {
	case isJSON(name) || name == "*/*":
		return bodyJSON
	case name == mediaForm:
		return bodyForm
	case name == mediaMultipart:
		return bodyMultipart
	case strings.HasPrefix(name, "text/"):
		return bodyText
	}
	return bodyBytes
}

// easiest returns the media type that a model can best fill in, or fallback if there is none.
// JSON Patch is the last kind of JSON, since documents list it beside others whose schema it cannot have.
func easiest(mediaTypes []string, fallback string) string {
	if len(mediaTypes) == 0 {
		return fallback
	}
	rank := func(mediaType string) int {
		if isJSONPatch(mediaType) {
			return 1
		}
		return 2 * int(kindOf(mediaType))
	}
	return slices.MinFunc(mediaTypes, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
}

// structureAs returns the media type under which a structure is sent as JSON, though the document
// gives another. It is empty for a format with a structure of its own, such as XML.
func structureAs(mediaType string) string {
	name := essence(mediaType)
	family, _, _ := strings.Cut(name, "/")
	switch {
	case name == "text/plain" || strings.HasSuffix(name, "yaml"): // JSON is both.
		return mediaType
	case name == mediaBytes || slices.Contains([]string{"message", "image", "audio", "video"}, family):
		// These are the types of a file that may be uploaded instead, and the schema is that of the plain request.
		return mediaJSON
	}
	return ""
}

// covers reports whether a media type, which may be a range such as image/*, takes in another.
func covers(declared, given string) bool {
	prefix, isRange := strings.CutSuffix(essence(declared), "*")
	return essence(declared) == given || isRange && (prefix == "*/" || strings.HasPrefix(given, prefix))
}
