package inspect_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/testkit"
)

func TestOnlyThePageItselfIsServed(t *testing.T) {
	s, other := newSite(t).start(), newSite(t).start()
	const mark = `{"query": "hello", "noTool": true}`
	for name, r := range map[string]struct {
		url     string
		headers []string
	}{
		"no token":          {s.root + "/", nil},
		"another's token":   {s.root + strings.TrimPrefix(other.url, other.root), nil},
		"part of the token": {s.url[:len(s.url)-2] + "/", nil},
		"a rebound name":    {s.url, []string{"Host", "rebound.example"}},
		"another site":      {s.url, []string{"Origin", "https://other.example"}},
		"a sandboxed frame": {s.url, []string{"Origin", "null"}},
		"a link":            {s.url, []string{"Sec-Fetch-Site", "cross-site"}},
	} {
		status, _, _ := s.send(http.MethodGet, r.url, "", r.headers...)
		testkit.Equal(t, status, http.StatusForbidden, name)
		status, _, _ = s.send(http.MethodPost, r.url+"api/mark", mark, r.headers...)
		testkit.Equal(t, status, http.StatusForbidden, name)
	}
	status, _, _ := s.send(http.MethodPost, s.url+"api/mark", mark, "Origin", "http://127.0.0.1:1")
	testkit.Equal(t, status, http.StatusForbidden, "a page at another port")
	status, _, _ = s.send(http.MethodGet, s.url+"api/mark", mark)
	testkit.Equal(t, status, http.StatusNotFound, "a call by GET")
	status, _, _ = s.send(http.MethodPost, s.url+"api/mark", strings.Repeat(" ", 1<<20)+mark)
	testkit.Equal(t, status, http.StatusBadRequest, "a body past the limit")
	testkit.Equal(t, len(testkit.Must(os.ReadDir(filepath.Dir(s.CasesPath)))), 0, "files written")

	status, _, _ = s.send(http.MethodPost, s.url+"api/mark", mark, "Origin", s.root)
	testkit.Equal(t, status, http.StatusOK, "the page's own call")
}

func TestThePageIsEmbeddedAndMayLoadNothingElse(t *testing.T) {
	s := newSite(t).start()
	_, header, html := s.send(http.MethodGet, strings.TrimSuffix(s.url, "/"), "")
	testkit.Contains(t, html, `src="main.js"`)
	testkit.Contains(t, header.Get("Content-Security-Policy"), "default-src 'none'", "require-trusted-types-for 'script'")
	testkit.Equal(t, header.Get("Referrer-Policy"), "no-referrer")
	for _, entry := range testkit.Must(os.ReadDir("page")) {
		_, header, text := s.send(http.MethodGet, s.url+entry.Name(), "")
		testkit.Equal(t, text, s.read("page/"+entry.Name()), entry.Name())
		testkit.Lacks(t, strings.ReplaceAll(text, "http://www.w3.org/2000/svg", ""), "://", "innerHTML")
		if filepath.Ext(entry.Name()) == ".js" {
			testkit.Contains(t, header.Get("Content-Type"), "text/javascript")
		}
	}
}
