package inspect_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/inspect"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector"
)

const example = "../../../../examples/tuning"

// A site is a running server, with a folder for its files.
type site struct {
	testing.TB
	inspect.Config
	root, url string
}

// newSite has the example's tools and no files, and is not started yet.
func newSite(tb testing.TB) *site {
	dir := tb.TempDir()
	return &site{TB: tb, Config: inspect.Config{
		Catalog: testkit.Must(catalog.NewBuilder().ImportFile(example+"/tools.json", nil).Build()), Ranker: selector.Lexical(),
		CasesPath: filepath.Join(dir, "cases.jsonl"), TuningPath: filepath.Join(dir, "tuning.yaml"),
	}}
}

// withExample gives the site the example's tuning, and the cases that it has not seen.
func (s *site) withExample() *site {
	s.write(s.TuningPath, s.read(example+"/tuning.yaml"))
	s.write(s.CasesPath, s.read(example+"/holdout.jsonl"))
	return s
}

func (s *site) start() *site {
	s.Helper()
	page, err := inspect.New(s.Context(), s.Config)
	testkit.Check(s, err)
	server := httptest.NewServer(page)
	s.Cleanup(server.Close)
	s.root, s.url = server.URL, server.URL+page.Path()
	return s
}

func (s *site) read(path string) string { return string(testkit.Must(os.ReadFile(path))) }

func (s *site) write(path, text string) {
	s.Helper()
	testkit.Check(s, os.WriteFile(path, []byte(text), 0o600))
}

// send makes a request with headers, which are given as names and values.
func (s *site) send(method, url, body string, headers ...string) (status int, _ http.Header, text string) {
	s.Helper()
	req := testkit.Must(http.NewRequestWithContext(s.Context(), method, url, strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := http.DefaultClient.Do(req)
	testkit.Check(s, err)
	defer resp.Body.Close()
	return resp.StatusCode, resp.Header, string(testkit.Must(io.ReadAll(resp.Body)))
}

type object = map[string]any

// call makes one of the page's calls, which must succeed.
func (s *site) call(name string, in object) gjson.Result {
	s.Helper()
	return gjson.Parse(s.expect(http.StatusOK, name, in))
}

func (s *site) expect(status int, name string, in object) string {
	s.Helper()
	got, _, text := s.send(http.MethodPost, s.url+"api/"+name, plain.JSON(in))
	if got != status {
		s.Fatalf("%s %v: status %d, want %d: %s", name, in, got, status, text)
	}
	return text
}

func (s *site) add(list, key string, texts ...string) gjson.Result {
	s.Helper()
	return s.call("add", object{"list": list, "key": key, "texts": texts})
}
