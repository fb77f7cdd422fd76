package transport

import (
	"errors"
	"io"
	"net/http"
	"sync"

	"github.com/toolcrib/toolcrib/binder"
)

// errPaused keeps a codec from continuing a reply that the provider has paused. That is up to the app.
var errPaused = errors.New("the reply was paused")

// watchResponse calls end once with the outcome of a request. For a successful response, that is when the app has
// read or closed its body. The app gets the same bytes as without a watcher, as soon as they arrive.
func watchResponse(resp *http.Response, err error, c codec, end func(binder.Response, error)) {
	switch {
	case err != nil:
		end(binder.Response{}, &binder.ModelError{Fault: binder.FaultUnavailable, Err: err})
	case resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode >= http.StatusInternalServerError:
		end(binder.Response{}, &binder.ModelError{Fault: binder.FaultUnavailable, Status: resp.StatusCode})
	case resp.StatusCode >= http.StatusBadRequest:
		end(binder.Response{}, &binder.ModelError{Fault: binder.FaultRejected, Status: resp.StatusCode})
	case resp.StatusCode != http.StatusOK:
		end(binder.Response{}, nil) // It is a redirect.
	default:
		resp.Body = watchBody(resp.Body, resp.Header.Clone(), c, end)
	}
}

// A watchedBody shows a codec what the app reads.
type watchedBody struct {
	io.ReadCloser
	toCodec *io.PipeWriter
	// report waits for the codec, and reports what it has read. Only its first call does anything.
	report func()
}

func watchBody(body io.ReadCloser, header http.Header, c codec, end func(binder.Response, error)) *watchedBody {
	fromApp, toCodec := io.Pipe()
	var reply binder.Response
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer fromApp.Close()
		reply, err = readReply(c, fromApp, header)
	}()
	return &watchedBody{body, toCodec, sync.OnceFunc(func() {
		<-done
		end(reply, err)
	})}
}

// readReply has a codec read body as the answer to an empty request.
func readReply(c codec, raw io.Reader, header http.Header) (reply binder.Response, err error) {
	defer catchPanic(&err)
	body, err := decompressing(raw, header)
	if _, unknownEncoding := errors.AsType[pass](err); unknownEncoding {
		return reply, nil // The app asked for it, and can read it.
	} else if err != nil {
		return reply, err
	}
	given := false
	reply, err = c.Generate("{}", new(binder.Request), func(string, bool) (io.ReadCloser, error) {
		if given {
			return nil, errPaused
		}
		given = true
		return body, nil
	})
	if errors.Is(err, errPaused) {
		err = nil
	}
	return reply, err
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if n > 0 {
		_, _ = b.toCodec.Write(p[:n]) // It fails once the codec has seen enough, which is nothing to the app.
	}
	if err != nil {
		b.toCodec.CloseWithError(err)
		b.report()
	}
	return n, err
}

func (b *watchedBody) Close() error {
	err := b.ReadCloser.Close()
	_ = b.toCodec.Close() // It cannot fail.
	b.report()
	return err
}
