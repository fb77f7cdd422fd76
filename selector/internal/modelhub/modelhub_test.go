package modelhub_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gofrs/flock"

	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector/internal/modelhub"
)

const content = "the model's bytes"

var model = modelhub.Model{Repository: "owner/name", Commit: "c0ffee", Files: []modelhub.File{
	{Name: "pooling/config.json", Size: int64(len(content)), SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(content)))},
	{Name: "weights", Size: int64(len(content)), SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(content)))},
}}

func healthy(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, content) }

// hub stands in for the hub, as a mirror below a path. It counts the requests.
func hub(t *testing.T, weights http.HandlerFunc) *atomic.Int32 {
	t.Helper()
	var requests atomic.Int32
	mux := http.NewServeMux()
	mux.HandleFunc("/mirror/owner/name/resolve/c0ffee/pooling/config.json", healthy)
	mux.HandleFunc("/mirror/owner/name/resolve/c0ffee/weights", weights)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", strings.Replace(server.URL, "//", "//user:secret@", 1)+"/mirror/")
	t.Setenv("HF_HUB_OFFLINE", "0")
	t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "600")
	return &requests
}

func fetch(t *testing.T, dir string) error { return model.Fetch(t.Context(), dir, func(_, _ int64) {}) }

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v; want an error that says %q, and no password", err, part)
		}
	}
}

func TestManyAtOnceDownloadEachFileOnce(t *testing.T) {
	requests, dir := hub(t, healthy), filepath.Join(t.TempDir(), "new")
	var group sync.WaitGroup
	for range 6 { // each locks the folder through a file of its own, as a process would
		group.Go(func() {
			var done, total int64
			if err := model.Fetch(t.Context(), dir, func(d, all int64) { done, total = d, all }); err != nil || done != total {
				t.Errorf("got %v after %d of %d bytes", err, done, total)
			}
		})
	}
	group.Wait()
	t.Setenv("HF_HUB_OFFLINE", "1")
	testkit.Check(t, fetch(t, dir))
	if got, err := os.ReadFile(filepath.Join(dir, "weights")); string(got) != content || requests.Load() != 2 {
		t.Errorf("got %q and %v after %d requests", got, err, requests.Load())
	}
}

func TestADamagedCopyIsReplacedOrElseReported(t *testing.T) {
	requests, dir := hub(t, healthy), t.TempDir()
	testkit.Check(t, fetch(t, dir))
	testkit.Check(t, os.WriteFile(filepath.Join(dir, "weights"), []byte(strings.ToUpper(content)), 0o600))
	t.Setenv("HF_HUB_OFFLINE", "true")
	wantError(t, fetch(t, dir), filepath.Join(dir, "weights"), "damaged", "HF_HUB_OFFLINE")
	t.Setenv("HF_HUB_OFFLINE", "")
	if testkit.Check(t, fetch(t, dir)); requests.Load() != 3 {
		t.Errorf("%d requests; want one for each file, and one for the repair", requests.Load())
	}
}

func TestAFailedDownloadLeavesNothingBehind(t *testing.T) {
	for want, weights := range map[string]http.HandlerFunc{
		"404 Not Found": http.NotFound,
		"SHA-256":       func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in to this network</html>") },
		io.ErrUnexpectedEOF.Error(): func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(len(content)))
			fmt.Fprint(w, content[:5])
		},
	} {
		hub(t, weights)
		dir := t.TempDir()
		wantError(t, fetch(t, dir), want, "/weights")
		for _, name := range []string{"weights", "download.partial"} {
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
				t.Errorf("%s: %s was left", want, name)
			}
		}
		hub(t, healthy)
		testkit.Check(t, fetch(t, dir))
	}
}

func TestASilentHubIsGivenUpOn(t *testing.T) {
	hub(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "1")
	wantError(t, fetch(t, t.TempDir()), "nothing arrived for 1s")
}

func TestAnUnusableEndpointIsNamed(t *testing.T) {
	hub(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	wantError(t, fetch(t, t.TempDir()), "downloading owner/name failed", "127.0.0.1")
	t.Setenv("HF_ENDPOINT", "mirror")
	wantError(t, fetch(t, t.TempDir()), "HF_ENDPOINT")
}

func TestWaitingForAnotherProcessCanBeCancelled(t *testing.T) {
	requests, dir := hub(t, healthy), t.TempDir()
	other := flock.New(filepath.Join(dir, "download.lock"))
	testkit.Check(t, other.Lock())
	defer other.Close()
	ctx, cancel := context.WithCancel(t.Context())
	if err := model.Fetch(ctx, dir, func(_, _ int64) { cancel() }); !errors.Is(err, context.Canceled) || requests.Load() != 0 {
		t.Errorf("got %v after %d requests", err, requests.Load())
	}
}
