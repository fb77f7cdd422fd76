package modelhub

// This file reads the environment as the hub's own client does.

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/textfile"
)

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func isOn(name string) bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(variable(name)))
}

// pathIn returns the path in a variable, which may start with a ~ that no shell has expanded.
func pathIn(name string) string {
	path := variable(name)
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir()
		return below(home, rest)
	}
	return path
}

// below returns a path in dir, or "" if there is no dir.
func below(dir string, names ...string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, filepath.Join(names...))
}

// hubHome returns the folder of the hub's own client, or "" if the user has none.
func hubHome() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(pathIn("HF_HOME"), below(cmp.Or(pathIn("XDG_CACHE_HOME"), below(home, ".cache")), "huggingface"))
}

// snapshot returns where the hub's own client would keep m, or "".
func (m Model) snapshot() string {
	cache := cmp.Or(pathIn("HF_HUB_CACHE"), below(hubHome(), "hub"))
	return below(cache, "models--"+strings.ReplaceAll(m.Repository, "/", "--"), "snapshots", m.Commit)
}

// inHubCache reports whether the hub's own client has all of m, intact.
func (m Model) inHubCache() bool {
	snapshot := m.snapshot()
	return snapshot != "" && !slices.ContainsFunc(m.Files, func(f File) bool { return f.check(snapshot) != nil })
}

// Folder returns the folder to give to [Model.Fetch]. It is under HF_HOME if that is set, unless the model
// is in the user's cache folder already. With neither, only a whole copy in the hub's own cache will do.
func (m Model) Folder() (string, error) {
	_, name, _ := strings.Cut(m.Repository, "/")
	cache, err := os.UserCacheDir()
	own := below(cache, "toolcrib", "models", name)
	if _, missing := os.Stat(own); missing != nil && pathIn("HF_HOME") != "" {
		return below(pathIn("HF_HOME"), "toolcrib", name), nil
	}
	if err != nil && m.inHubCache() {
		return m.snapshot(), nil
	}
	return own, err
}

func endpoint() (*url.URL, error) {
	u, err := url.Parse(cmp.Or(variable("HF_ENDPOINT"), "https://huggingface.co"))
	if err != nil || u.Host == "" {
		return nil, errors.New("HF_ENDPOINT is not a URL such as https://huggingface.co")
	}
	return u, nil
}

// token returns the user's token for the hub, or "". It raises the rate limit.
func token() string {
	if isOn("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
		return ""
	}
	saved, _ := textfile.Read(cmp.Or(pathIn("HF_TOKEN_PATH"), below(hubHome(), "token"))) // Most users have none.
	return cmp.Or(variable("HF_TOKEN"), strings.TrimSpace(string(saved)))
}

// patience is how long the hub may be silent.
func patience() time.Duration {
	if seconds, err := strconv.ParseInt(variable("HF_HUB_DOWNLOAD_TIMEOUT"), 10, 32); err == nil && seconds > 0 {
		return time.Duration(seconds) * time.Second
	}
	return 30 * time.Second
}
