package transport

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/toolcrib/toolcrib/internal/protocol"
)

const (
	// maxBodyBytes is the largest body that is rewritten, as sent and once it is decompressed.
	maxBodyBytes = 64 << 20
	// maxReservedBytes is the most memory that is set aside on the word of a Content-Length.
	maxReservedBytes = 4 << 20

	betaHeader = "Anthropic-Beta"
)

var errTooLarge = pass{PassTooLarge, fmt.Errorf("the body is larger than the limit of %d MiB", maxBodyBytes>>20)}

// digestHeaders hold a signature or a digest, which another body would not match.
var digestHeaders = []string{"Content-Digest", "Repr-Digest", "Digest", "Content-MD5", "X-Amz-Content-Sha256", "Signature"}

func isSigned(req *http.Request) bool {
	return strings.HasPrefix(req.Header.Get("Authorization"), "AWS4-") ||
		slices.ContainsFunc(digestHeaders, func(name string) bool { return req.Header.Get(name) != "" })
}

// readAtMost reads up to one byte more than the limit, and then fails with errTooLarge. size is a guess.
func readAtMost(r io.Reader, size int64) (string, error) {
	var text strings.Builder
	text.Grow(int(min(max(size, 0), maxReservedBytes)))
	n, err := io.Copy(&text, io.LimitReader(r, maxBodyBytes+1))
	if err == nil && n > maxBodyBytes {
		err = errTooLarge
	}
	return text.String(), err
}

// takeBody reads the body of req, and returns it with a copy of req that can be sent as req would have been.
// The copy is nil if the error is other than errTooLarge.
func takeBody(req *http.Request) (body string, unchanged *http.Request, err error) {
	if req.ContentLength > maxBodyBytes {
		return "", req, errTooLarge
	}
	body, err = readAtMost(req.Body, req.ContentLength)
	unchanged = new(*req)
	if errors.Is(err, errTooLarge) {
		unchanged.Body = putBack(body, req.Body)
		return "", unchanged, err
	}
	_ = req.Body.Close() // It has been read, so there is nothing left to lose.
	if err != nil {
		return "", nil, fmt.Errorf("transport: reading the request: %w", err)
	}
	setBody(unchanged, body)
	return body, unchanged, nil
}

// putBack returns body as it was before start was read from it.
func putBack(start string, body io.ReadCloser) io.ReadCloser {
	return struct {
		io.Reader
		io.Closer
	}{io.MultiReader(strings.NewReader(start), body), body}
}

// decompress undoes the Content-Encoding in header. Its error is a [pass].
func decompress(body string, header http.Header) (string, error) {
	if !isCompressed(header) {
		return body, nil
	}
	r, err := decompressing(strings.NewReader(body), header)
	if err == nil {
		defer r.Close()
		body, err = readAtMost(r, int64(len(body)))
	}
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) || errors.Is(err, zstd.ErrWindowSizeExceeded) {
		return "", errTooLarge
	}
	if _, known := errors.AsType[pass](err); err != nil && !known {
		return "", pass{PassUnreadable, err}
	}
	return body, err
}

func isCompressed(header http.Header) bool {
	encoding := header.Get("Content-Encoding")
	return encoding != "" && !strings.EqualFold(encoding, "identity")
}

// decompressing returns a reader that undoes the Content-Encoding in header. Closing it leaves r open.
func decompressing(r io.Reader, header http.Header) (io.ReadCloser, error) {
	switch encoding := strings.ToLower(header.Get("Content-Encoding")); {
	case !isCompressed(header):
		return io.NopCloser(r), nil
	case encoding == "gzip":
		return gzip.NewReader(r)
	case encoding == "zstd":
		decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxBodyBytes))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	default:
		return nil, pass{PassEncoded, fmt.Errorf("the body is encoded as %q", encoding)}
	}
}

// withRewritten returns a copy of req that carries out. Its body is not compressed.
func withRewritten(req *http.Request, out protocol.Rewritten) *http.Request {
	req = req.Clone(req.Context())
	if req.Header == nil {
		req.Header = http.Header{}
	}
	setBody(req, out.Body)
	req.ContentLength, req.TransferEncoding = int64(len(out.Body)), nil
	req.Header.Del("Content-Encoding")
	if req.Header.Get("Content-Length") != "" {
		req.Header.Set("Content-Length", strconv.Itoa(len(out.Body))) // A signer that follows may read it.
	}
	if len(out.Betas) > 0 {
		betas := strings.FieldsFunc(strings.Join(req.Header.Values(betaHeader), ","), func(r rune) bool { return r == ',' || r == ' ' })
		for _, beta := range out.Betas {
			if !slices.Contains(betas, beta) {
				betas = append(betas, beta)
			}
		}
		req.Header.Set(betaHeader, strings.Join(betas, ","))
	}
	return req
}

// setBody also sets GetBody, through which net/http and other middleware send a request again.
func setBody(req *http.Request, body string) {
	open := func() io.ReadCloser { return io.NopCloser(strings.NewReader(body)) }
	req.Body = open()
	req.GetBody = func() (io.ReadCloser, error) { return open(), nil }
}
