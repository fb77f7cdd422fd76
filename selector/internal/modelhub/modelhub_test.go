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
	"time"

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
	t.Setenv("HF_HOME", t.TempDir())
	for _, name := range []string{"HF_HUB_CACHE", "HF_TOKEN", "HF_TOKEN_PATH", "HF_HUB_DISABLE_IMPLICIT_TOKEN"} {
		t.Setenv(name, "")
	}
	t.Setenv("HF_HUB_OFFLINE", "0")
	t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "600")
	return &requests
}

func fetch(t *testing.T, dir string) error {
	_, err := model.Fetch(t.Context(), dir, func(_, _ int64) {})
	return err
}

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
			if _, err := model.Fetch(t.Context(), dir, func(d, all int64) { done, total = d, all }); err != nil || done != total {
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

func TestAFailedDownloadLeavesNoFile(t *testing.T) {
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
		if _, err := os.Stat(filepath.Join(dir, "weights")); err == nil {
			t.Errorf("%s: the file was left", want)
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

func TestAMirrorsKeyIsNotShown(t *testing.T) {
	hub(t, http.NotFound)
	withoutPassword(t)
	plain := os.Getenv("HF_ENDPOINT")
	for _, endpoint := range []string{strings.Replace(plain, "//", "//secret@", 1), plain + "?key=secret"} {
		t.Setenv("HF_ENDPOINT", endpoint)
		wantError(t, fetch(t, t.TempDir()), "404", "/weights")
	}
}

func TestWaitingForAnotherProcessCanBeCancelled(t *testing.T) {
	requests, dir := hub(t, healthy), t.TempDir()
	other := flock.New(filepath.Join(dir, "download.lock"))
	testkit.Check(t, other.Lock())
	defer other.Close()
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := model.Fetch(ctx, dir, func(_, _ int64) { cancel() }); !errors.Is(err, context.Canceled) || requests.Load() != 0 {
		t.Errorf("got %v after %d requests", err, requests.Load())
	}
}

func ranged(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
}

func TestATransferThatBreaksOffIsResumed(t *testing.T) {
	var mu sync.Mutex
	var ranges []string
	hub(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if ranges = append(ranges, r.Header.Get("Range")); len(ranges) > 1 {
			ranged(w, r)
			return
		}
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		fmt.Fprint(w, content[:5])
	})
	testkit.Check(t, fetch(t, t.TempDir()))
	mu.Lock()
	defer mu.Unlock()
	testkit.Equal(t, ranges, []string{"", "bytes=5-"})
}

func TestWhatAnEarlierProcessLeftIsUsedIfItIsSound(t *testing.T) {
	for left, want := range map[string]int32{content[:5]: 2, content: 1, "wrong": 3, content + "more": 2} {
		requests, dir := hub(t, ranged), t.TempDir()
		testkit.Check(t, os.WriteFile(filepath.Join(dir, "weights.partial"), []byte(left), 0o600))
		testkit.Check(t, fetch(t, dir))
		testkit.Equal(t, string(testkit.Must(os.ReadFile(filepath.Join(dir, "weights")))), content)
		testkit.Equal(t, requests.Load(), want, "requests after "+left)
	}
}

// withoutPassword makes the mirror one that has no password of its own.
func withoutPassword(t *testing.T) {
	t.Setenv("HF_ENDPOINT", strings.Replace(os.Getenv("HF_ENDPOINT"), "user:secret@", "", 1))
}

func TestTheTokenGoesOnlyToTheHub(t *testing.T) {
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		testkit.Equal(t, r.Header.Get("Authorization"), "", "at the storage")
		healthy(w, r)
	}))
	defer storage.Close()
	var seen atomic.Value
	hub(t, func(w http.ResponseWriter, r *http.Request) {
		if seen.Store(r.Header.Get("Authorization")); seen.Load() == "Bearer expired" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.Redirect(w, r, storage.URL, http.StatusFound)
	})
	withoutPassword(t)
	testkit.Check(t, os.WriteFile(filepath.Join(os.Getenv("HF_HOME"), "token"), []byte("\ufeffsaved\r\n"), 0o600))
	for variable, want := range map[string]string{"": "Bearer saved", "given": "Bearer given", "expired": ""} {
		t.Setenv("HF_TOKEN", variable)
		testkit.Check(t, fetch(t, t.TempDir()))
		testkit.Equal(t, seen.Load(), any(want), "at the hub")
	}
}

func TestALongRateLimitSaysWhenToComeBack(t *testing.T) {
	hub(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("RateLimit", `"resolvers";r=0;t=240`)
		w.WriteHeader(http.StatusTooManyRequests)
	})
	wantError(t, fetch(t, t.TempDir()), "429", "try again in 4m0s", "HF_TOKEN")
}

func TestHFHomeHoldsTheDownloadOrHasTheModelAlready(t *testing.T) {
	requests, user := hub(t, healthy), t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, user)
	}
	dir := testkit.Must(model.Folder())
	testkit.Equal(t, dir, filepath.Join(os.Getenv("HF_HOME"), "toolcrib", "name"))

	snapshot := filepath.Join(os.Getenv("HF_HOME"), "hub", "models--owner--name", "snapshots", "c0ffee")
	testkit.Check(t, fetch(t, snapshot))
	requests.Store(0)
	testkit.Equal(t, testkit.Must(model.Fetch(t.Context(), dir, nil)), snapshot)
	testkit.Equal(t, requests.Load(), 0, "requests")
}

func TestAUserWithoutAHomeCanUseTheHubsCache(t *testing.T) {
	hub(t, healthy)
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData", "HF_HOME"} {
		t.Setenv(name, "")
	}
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	if dir, err := model.Folder(); err == nil {
		t.Errorf("got %s, though there is nowhere to download to", dir)
	}
	snapshot := filepath.Join(os.Getenv("HF_HUB_CACHE"), "models--owner--name", "snapshots", "c0ffee")
	testkit.Check(t, fetch(t, snapshot))
	dir, err := model.Folder()
	testkit.Check(t, err)
	testkit.Equal(t, dir, snapshot)
}

func TestProgressEndsAtTheTotalWhenAFileHadAlreadyArrived(t *testing.T) {
	hub(t, healthy)
	dir := t.TempDir()
	testkit.Check(t, os.WriteFile(filepath.Join(dir, "weights.partial"), []byte(content), 0o600))
	var lacking int64
	testkit.Must(model.Fetch(t.Context(), dir, func(done, total int64) { lacking = total - done }))
	testkit.Equal(t, lacking, 0, "bytes lacking")
}
