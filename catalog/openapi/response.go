package openapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/internal/jsontext"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/internal/secret"
)

const (
	maxResponseBytes = 16 << 20
	// maxRefusalBytes is how much of a refusal's body the model reads.
	maxRefusalBytes = 8 << 10
	maxHeaderBytes  = 2 << 10
)

// result turns a reply into what the model reads. The reply is not checked against
// the document, since one that differs from it is usually still of use.
//
// The body of a success is data, so only what is known to be a credential is hidden
// in it. Anywhere else, so is every value that the app supplied.
func (e *endpoint) result(resp *http.Response, credentials secret.Set, supplied func() secret.Set) catalog.Result {
	// After a write, 303 says that it is done and where the outcome is.
	succeeded := resp.StatusCode/100 == 2 || resp.StatusCode == http.StatusNotModified ||
		resp.StatusCode == http.StatusSeeOther && !onlyReads(e.method)
	status := strings.TrimSpace(fmt.Sprintf(textStatus, resp.StatusCode, http.StatusText(resp.StatusCode)))
	data, readErr := io.ReadAll(io.LimitReader(resp.Body, maxResponseBytes+1))

	notes := e.headerLines(resp.Header)
	switch {
	case readErr != nil: // The status has told the outcome, so what did arrive is kept.
		notes = append(notes, textBodyLost)
	case len(data) > maxResponseBytes:
		notes = append(notes, fmt.Sprintf(textBodyCut, maxResponseBytes>>20))
	}
	if resp.StatusCode/100 == 3 && !succeeded {
		notes = append(notes, textRedirect)
	}
	if e.anonymous && (resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden) {
		notes = append(notes, textAnonymous)
	}
	result := catalog.Result{IsError: !succeeded || readErr != nil && onlyReads(e.method)}
	if resp.StatusCode != http.StatusOK || len(data) == 0 || len(notes) > 0 {
		if len(notes) > 0 {
			status += "\n" + supplied().Hide(strings.Join(notes, "\n"))
		}
		result.Parts = append(result.Parts, catalog.Text(plain.Valid(status)))
	}
	if len(data) == 0 {
		return result
	}
	contentType := resp.Header.Get("Content-Type")
	part := bodyPart(data, contentType)
	if succeeded {
		part.Text = credentials.Hide(part.Text)
		if isJSON(contentType) && jsontext.IsStructure(part.Text) {
			data := catalog.DataResult(json.RawMessage(part.Text))
			data.Parts, data.IsError = append(result.Parts, data.Parts...), result.IsError
			return data
		}
	} else if part.Text = supplied().Hide(part.Text); len(part.Text) > maxRefusalBytes {
		part.Text = plain.Cut(part.Text, maxRefusalBytes) + "…"
	}
	result.Parts = append(result.Parts, part)
	return result
}

// mayHaveActed reports whether a write may have taken effect, though its status is no success.
// Many servers answer a write that is done with 301 or 302. An error of the server, or of a
// gateway before it, can come at any point of the work.
func mayHaveActed(status int) bool {
	switch status {
	case http.StatusTemporaryRedirect, http.StatusPermanentRedirect,
		http.StatusNotImplemented, http.StatusHTTPVersionNotSupported, http.StatusNetworkAuthenticationRequired:
		return false
	}
	return status/100 != 4
}

func (e *endpoint) headerLines(header http.Header) (lines []string) {
	for _, name := range e.replyHeaders {
		if value := strings.Join(header.Values(name), ", "); value != "" && len(value) <= maxHeaderBytes {
			lines = append(lines, name+": "+value)
		}
	}
	return lines
}

// bodyPart returns a reply's body as compact JSON, an image or text.
func bodyPart(data []byte, contentType string) catalog.Part {
	if text := string(data); isJSON(contentType) && utf8.Valid(data) && jsontext.IsStructure(text) {
		return catalog.Text(jsontext.Compact(text))
	} else if strings.Contains(essence(contentType), "json") && utf8.Valid(data) { // a single string, or lines of JSON
		return catalog.Text(jsontext.Unescape(text))
	}
	sniffed, isImage := portable.ImageType(data)
	if isImage {
		return catalog.Image(sniffed, data)
	}
	name, parameters, _ := mime.ParseMediaType(contentType)
	if charset, err := htmlindex.Get(parameters["charset"]); err == nil {
		if text, err := charset.NewDecoder().Bytes(data); err == nil {
			return catalog.Text(string(text))
		}
	}
	if utf8.Valid(data) || strings.HasPrefix(name, "text/") || isJSON(name) || strings.HasPrefix(sniffed, "text/") {
		return catalog.Text(plain.Valid(string(data)))
	}
	return catalog.Text(fmt.Sprintf(textBinary, len(data), plain.Cut(cmp.Or(name, sniffed), 100)))
}
