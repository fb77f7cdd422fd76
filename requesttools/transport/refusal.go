package transport

import (
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
)

const (
	// maxComplaintBytes and maxComplaintWords are how much of a refusal is read.
	maxComplaintBytes = 64 << 10
	maxComplaintWords = 64
)

// apiWord matches the name of a field, type or beta, such as defer_loading or inline-tools-2026-09-15.
var apiWord = lazy.Regexp(`[a-z]+(?:[_-][a-z0-9]+)+`)

// A headAndBody is what a provider reads of a request.
type headAndBody struct {
	header http.Header
	body   string
}

func (r headAndBody) has(word string) bool {
	has := func(text string) bool { return strings.Contains(text, word) }
	return has(r.body) || slices.ContainsFunc(r.header.Values(betaHeader), has)
}

// blamedWord returns a word that a refusal names, and that is in the request only because it was rewritten. That is
// how a gateway or an older server answers a mode that it lacks. For any other response it returns "".
// The response can be read afterwards as if it had not been.
func blamedWord(resp *http.Response, apps, rewritten headAndBody) string {
	if resp.StatusCode != http.StatusBadRequest && resp.StatusCode != http.StatusUnprocessableEntity {
		return ""
	}
	start, _ := io.ReadAll(io.LimitReader(resp.Body, maxComplaintBytes)) // The app meets the same error when it reads on.
	resp.Body = putBack(string(start), resp.Body)
	complaint, _ := decompress(string(start), resp.Header) // What cannot be read blames nothing.
	for _, word := range apiWord().FindAllString(complaint, maxComplaintWords) {
		if rewritten.has(word) && !apps.has(word) {
			return word
		}
	}
	return ""
}
