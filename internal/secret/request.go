package secret

import (
	"io"
	"net/http"
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
)

// maxErrorBytes is the most that is read of an error response.
const maxErrorBytes = 1 << 20

var credentialHeader = lazy.Regexp(`(?i)auth|key|token|secret|cookie`)

// namedResource matches the parts of Azure's and Google's paths that look like keys, but that errors need to show.
var namedResource = lazy.Regexp(`/(deployments|projects|locations|models)/[^/]+`)

// OfRequest returns the credentials in the headers and URL of req. If resp is not
// nil, it adds those that the user's own transport put on the request.
func OfRequest(req *http.Request, resp *http.Response) Set {
	values := credentials(req)
	if resp != nil && resp.Request != nil && resp.Request != req {
		values = append(values, credentials(resp.Request)...)
	}
	return Of(values...)
}

func credentials(req *http.Request) []string {
	address := *req.URL
	address.Path, address.RawPath = namedResource().ReplaceAllString(address.Path, ""), ""
	query := address.Query()
	query.Del("api-version") // errors about it need to show it
	address.RawQuery = query.Encode()
	values := InURL(address.String())
	for name, list := range req.Header {
		if credentialHeader().MatchString(name) {
			values = append(values, list...)
		}
	}
	return values
}

// HideInResponse takes the credentials of req out of an error response, before an SDK
// makes its own error of it. It returns the body, which resp can still give too.
func HideInResponse(req *http.Request, resp *http.Response) string {
	secrets := OfRequest(req, resp)
	raw, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes)) // if it is cut short, the status still tells
	_ = resp.Body.Close()
	body := secrets.Hide(string(raw))
	resp.Status, resp.Body = secrets.Hide(resp.Status), io.NopCloser(strings.NewReader(body))
	for _, list := range resp.Header {
		for i := range list {
			list[i] = secrets.Hide(list[i])
		}
	}
	return body
}
