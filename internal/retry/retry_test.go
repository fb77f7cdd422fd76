package retry_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/internal/retry"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// failsOnce answers with its status and header, and then with 200. It keeps the bodies that it is sent.
type failsOnce struct {
	status int
	header http.Header
	bodies []string
}

func (f *failsOnce) Do(req *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(req.Body)
	resp := &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}
	if f.bodies = append(f.bodies, string(body)); len(f.bodies) == 1 {
		resp.StatusCode, resp.Header = f.status, f.header
	}
	return resp, err
}

func TestWhatIsRetriedAndAfterHowLong(t *testing.T) {
	const never, ms = -1, time.Millisecond
	for name, c := range map[string]struct {
		status      int
		header      http.Header
		least, most time.Duration
	}{
		"a timeout":          {408, nil, 180 * ms, 320 * ms},
		"a conflict":         {409, nil, 180 * ms, 320 * ms},
		"a fraction":         {429, http.Header{"Retry-After": {"1.5"}}, 1500 * ms, 1500 * ms},
		"milliseconds first": {429, http.Header{"Retry-After-Ms": {"20"}, "Retry-After": {"9"}}, 20 * ms, 20 * ms},
		"a date":             {503, http.Header{"Retry-After": {"Sat, 01 Jan 2000 00:00:05 GMT"}}, 5000 * ms, 5000 * ms}, // the bubble starts at midnight
		"a spent quota":      {429, http.Header{"Ratelimit": {`"day";r=9;t=900, "minute"; r=0; t=5`}}, 5000 * ms, 5000 * ms},
		"nonsense":           {500, http.Header{"Retry-After": {"NaN"}}, 180 * ms, 320 * ms},
		"told to":            {400, http.Header{"X-Should-Retry": {"true"}}, 180 * ms, 320 * ms},
		"told not to":        {429, http.Header{"X-Should-Retry": {"false"}}, never, never},
		"too long a wait":    {429, http.Header{"Retry-After": {"1e30"}}, never, never},
		"a bad request":      {400, nil, never, never},
	} {
		testkit.Bubble(t, func(t *testing.T) {
			server := &failsOnce{status: c.status, header: c.header}
			req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://provider.invalid", io.NopCloser(strings.NewReader("body")))
			if err != nil {
				t.Fatal(err)
			}
			start := time.Now()
			resp, err := retry.New(server, 0).Do(req)
			if err != nil {
				t.Fatal(err)
			}
			defer resp.Body.Close()
			waited, sent := time.Since(start), strings.Join(server.bodies, " ")
			if sent == "body" {
				waited = never
			}
			if waited < c.least || waited > c.most || waited != never && sent != "body body" {
				t.Errorf("%s: sent %q, and waited %v", name, sent, waited)
			}
		})
	}
}
