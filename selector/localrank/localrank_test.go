package localrank_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/encodertest"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/localrank"
	"github.com/toolcrib/toolcrib/selector/rankertest"
)

// ownTexts is how many texts the ranker embeds beside the tools', to measure closeness from.
const ownTexts = 35

// newUser gives the test an empty cache folder and no way to download, and returns the folder.
func newUser(t *testing.T) string {
	t.Helper()
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, home)
	}
	for _, name := range []string{"HF_HOME", "HF_HUB_CACHE", "HF_TOKEN", "HF_TOKEN_PATH"} {
		t.Setenv(name, "")
	}
	t.Setenv("HF_HUB_OFFLINE", "1")
	dir, err := os.UserCacheDir()
	testkit.Check(t, err)
	return dir
}

func index(t *testing.T, ranker selector.Ranker) (*selector.Selector, error) {
	t.Helper()
	cat, err := catalog.NewBuilder().Import("",
		catalog.Tool{Name: "forecast", Description: "Weather."},
		catalog.Tool{Name: "mail", Description: "Send mail."},
		catalog.Tool{Name: "zip", Description: "Compress files."}).Build()
	testkit.Check(t, err)
	return selector.New(t.Context(), cat, &selector.Options{Ranker: ranker})
}

func wantBest(t *testing.T, ranker selector.Ranker, text, want string) {
	t.Helper()
	s, err := index(t, ranker)
	testkit.Check(t, err)
	wantBestIn(t, s, text, want)
}

func wantBestIn(t *testing.T, s *selector.Selector, text, want string) {
	t.Helper()
	result, err := s.Select(t.Context(), selector.Query{Text: text})
	testkit.Check(t, err)
	if result.Degraded != nil || len(result.Matches) == 0 || result.Matches[0].Tool.Name() != want {
		t.Errorf("%q found %+v; want %s", text, result, want)
	}
}

func TestTheRealModelKeepsTheRankerContractAndKnowsSlang(t *testing.T) {
	ranker := localrank.New(&localrank.Options{ModelDir: encodertest.RealModel(t), NoCache: true})
	rankertest.Run(t, ranker)
	wantBest(t, ranker, "is it gonna pour", "forecast")
}

func TestVectorsAreEmbeddedOnceAndKeptWhereAsked(t *testing.T) {
	model := encodertest.NewTiny().Write(t)
	for name, test := range map[string]struct {
		opts                    localrank.Options
		embeddings, inUserCache int
	}{
		"by default":  {localrank.Options{}, 1, 3 + ownTexts},
		"in a folder": {localrank.Options{CacheDir: t.TempDir()}, 1, 0},
		"nowhere":     {localrank.Options{NoCache: true}, 2, 0},
	} {
		t.Run(name, func(t *testing.T) {
			cache := newUser(t)
			var got, want []localrank.Progress
			test.opts.ModelDir, test.opts.Progress = model, func(p localrank.Progress) { got = append(got, p) }
			for range 2 {
				wantBest(t, localrank.New(&test.opts), "umbrella", "forecast")
			}
			for range test.embeddings {
				want = append(want, localrank.Progress{Stage: localrank.Embedding, Done: 3 + ownTexts, Total: 3 + ownTexts})
			}
			files, err := filepath.Glob(filepath.Join(cache, "toolcrib", "embeddings", "*", "*", "*"))
			if diff := cmp.Diff(want, got); diff != "" || len(files) != test.inUserCache || err != nil {
				t.Errorf("%d files in the user's cache (error %v), and progress (-want +got):\n%s", len(files), err, diff)
			}
		})
	}
}

func TestTheCacheIsPrunedAsCatalogsChange(t *testing.T) {
	opts := &localrank.Options{ModelDir: encodertest.NewTiny().Write(t), CacheDir: t.TempDir(), CacheBytes: 256 * 4096}
	const tools, versions = 60, 10
	for version := range versions {
		builder := catalog.NewBuilder()
		for i := range tools {
			builder.Import("", catalog.Tool{Name: fmt.Sprint("t", version, "_", i), Description: "Send mail."})
		}
		cat, err := builder.Build()
		testkit.Check(t, err)
		_, err = selector.New(t.Context(), cat, &selector.Options{Ranker: localrank.New(opts)})
		testkit.Check(t, err)
	}
	// Vectors that were in use together may all stay, so the limit is not exact.
	if files, err := filepath.Glob(filepath.Join(opts.CacheDir, "*", "*", "*")); len(files) < tools || len(files) > 256+tools+ownTexts {
		t.Errorf("%d of %d vectors are left (error %v); want about 256", len(files), tools*versions, err)
	}
}

func TestAUserWithoutACacheFolderCanStillNameAModel(t *testing.T) {
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, "")
	}
	wantBest(t, localrank.New(&localrank.Options{ModelDir: encodertest.NewTiny().Write(t)}), "umbrella", "forecast")
}

func TestIndexingInTheBackgroundIsReportedUntilItEnds(t *testing.T) {
	gate := make(chan struct{})
	s, err := index(t, localrank.New(&localrank.Options{
		ModelDir: encodertest.NewTiny().Write(t), NoCache: true,
		IndexTimeout: time.Nanosecond, Progress: func(localrank.Progress) { <-gate },
	}))
	testkit.Check(t, err)
	if result, err := s.Select(t.Context(), selector.Query{Text: "umbrella"}); err != nil || result.Degraded == nil {
		t.Errorf("got %+v and %v; want a degraded result", result, err)
	}
	close(gate)
	testkit.Check(t, s.Wait(t.Context()))
	wantBestIn(t, s, "umbrella", "forecast")
}

func wantFailure(t *testing.T, ranker selector.Ranker, want string) {
	t.Helper()
	if _, err := index(t, ranker); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v; want an error that says %q", err, want)
	}
}

func TestWithoutAModelIndexingFails(t *testing.T) {
	newUser(t)
	wantFailure(t, localrank.New(nil), "HF_HUB_OFFLINE")
	wantFailure(t, localrank.New(&localrank.Options{IndexTimeout: time.Nanosecond}), "HF_HUB_OFFLINE")
	wantFailure(t, localrank.New(&localrank.Options{Model: localrank.Multilingual}), "granite-embedding-107m-multilingual")
	wantFailure(t, localrank.New(&localrank.Options{Model: "klingon"}), `"klingon" is neither`)
	wantFailure(t, localrank.New(&localrank.Options{CacheBytes: -1}), "negative")

	impostor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") }))
	defer impostor.Close()
	t.Setenv("HF_ENDPOINT", impostor.URL)
	t.Setenv("HF_HUB_OFFLINE", "")
	wantFailure(t, localrank.New(nil), "SHA-256")
}

func TestAFailedStartIsTriedAgain(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "late")
	ranker := localrank.New(&localrank.Options{ModelDir: dir, NoCache: true})
	wantFailure(t, ranker, dir)
	testkit.Check(t, os.Rename(encodertest.NewTiny().Write(t), dir))
	wantBest(t, ranker, "umbrella", "forecast")
}

func TestEachModelIsDownloadedOnce(t *testing.T) {
	for model, test := range map[localrank.Model]struct{ prefix, text string }{
		localrank.English:      {"/sentence-transformers/all-MiniLM-L6-v2/resolve/1110a243fdf4706b3f48f1d95db1a4f5529b4d41", "is it gonna pour"},
		localrank.Multilingual: {"/ibm-granite/granite-embedding-107m-multilingual/resolve/d6cffd338414d6a1c1f5decfad5fec62eebc90d5", "明日は雨？"},
	} {
		t.Run(string(model), func(t *testing.T) {
			hub := httptest.NewServer(http.StripPrefix(test.prefix, http.FileServer(http.Dir(encodertest.RealModels[string(model)](t)))))
			defer hub.Close()
			newUser(t)
			t.Setenv("HF_ENDPOINT", hub.URL)
			for _, offline := range []string{"", "1"} {
				t.Setenv("HF_HUB_OFFLINE", offline)
				wantBest(t, localrank.New(&localrank.Options{Model: model}), test.text, "forecast")
			}
		})
	}
}

func TestNoProviderSDKIsLinked(t *testing.T) {
	deps, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	testkit.Check(t, err)
	for _, sdk := range []string{"openai", "anthropic", "genai", "modelcontextprotocol"} {
		if strings.Contains(string(deps), sdk) {
			t.Errorf("localrank links %s", sdk)
		}
	}
}
