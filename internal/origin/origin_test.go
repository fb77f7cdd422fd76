package origin_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/toolcrib/toolcrib/internal/origin"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func TestAnOriginIsSchemeHostAndPort(t *testing.T) {
	given := testkit.Must(url.Parse("https://example.com/v1"))
	for address, want := range map[string]bool{
		"https://user:password@EXAMPLE.com:443/v2?a=b": true,
		"http://example.com/v1":                        false,
		"http://example.com:443/v1":                    false,
		"https://example.com:8443/v1":                  false,
		"https://api.example.com/v1":                   false,
	} {
		testkit.Equal(t, origin.Same(given, testkit.Must(url.Parse(address))), want, address)
	}
}

func TestAConfinedClientFollowsRedirectsOnlyWithinTheOrigin(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other origin was reached") }))
	defer other.Close()
	mux := http.NewServeMux()
	mux.Handle("/first", http.RedirectHandler("/second", http.StatusTemporaryRedirect))
	mux.Handle("/second", http.RedirectHandler(other.URL+"/private", http.StatusFound))
	server := httptest.NewServer(mux)
	defer server.Close()

	req := testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+"/first", nil))
	resp, err := origin.Confine(nil).Do(req)
	testkit.Check(t, err)
	defer resp.Body.Close()
	refusal, _ := errors.AsType[*origin.RedirectError](origin.Check(req, resp))
	testkit.Equal(t, refusal.Status, http.StatusFound)
	testkit.Equal(t, refusal.To, other.URL)
}
