package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/encodertest"
)

const umbrellaSearch = "search --tools weather.json --ranker hybrid umbrella"

func shellWithWeatherTools(t *testing.T) *shell {
	t.Helper()
	sh := newShell(t)
	sh.env = append(sh.env, "LocalAppData="+sh.dir)
	sh.write("weather.json", `{"tools": [{"name": "forecast", "description": "Weather."}, {"name": "mail", "description": "Send mail."}]}`)
	return sh
}

func TestHybridRunsAModelsFolderInProcess(t *testing.T) {
	sh, model := shellWithWeatherTools(t), encodertest.NewTiny().Write(t)
	for cache, kept := range map[string]bool{"vectors": true, "off": false} {
		out, _ := sh.run(0, umbrellaSearch, "--embed-model", model, "--embed-cache", cache)
		testkit.Contains(t, out, "forecast")
		if _, err := os.Stat(filepath.Join(sh.dir, cache)); (err == nil) != kept {
			t.Errorf("looking for the cache %q gave %v", cache, err)
		}
	}
}

func TestMultilingualNamesAModelUnlessItNamesAFolder(t *testing.T) {
	sh := shellWithWeatherTools(t)
	_, log := sh.run(1, umbrellaSearch+" --embed-model multilingual")
	testkit.Contains(t, log, "granite-embedding-107m-multilingual")
	testkit.Check(t, os.Rename(encodertest.NewTiny().Write(t), filepath.Join(sh.dir, "multilingual")))
	out, _ := sh.run(0, umbrellaSearch+" --embed-model multilingual")
	testkit.Contains(t, out, "forecast")
}

func TestHybridSaysWhyItHasNoModel(t *testing.T) {
	sh := shellWithWeatherTools(t)
	_, log := sh.run(1, umbrellaSearch)
	testkit.Contains(t, log, "HF_HUB_OFFLINE")
	_, log = sh.run(2, umbrellaSearch+" --embed-model nowhere")
	testkit.Contains(t, log, "not a folder")

	hub := httptest.NewServer(http.NotFoundHandler())
	defer hub.Close()
	_, log = sh.run(2, umbrellaSearch+" --embed-url "+hub.URL)
	testkit.Contains(t, log, "--embed-model")
	sh.env = append(sh.env, "HF_HUB_OFFLINE=0", "HF_ENDPOINT="+hub.URL)
	_, log = sh.run(1, umbrellaSearch)
	testkit.Contains(t, log, "downloading the search model, once (91 MB)")
	testkit.Contains(t, log, "404 Not Found")
}
