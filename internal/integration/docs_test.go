package integration_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	root    = os.DirFS("../..")
	goBlock = regexp.MustCompile("(?ms)^ *```go\n(.*?)^ *```")
	link    = regexp.MustCompile(`\]\(([^)#:]*)(#[^)]*)?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notSlug = regexp.MustCompile(`[^a-z0-9_ -]`)
)

// files returns the text of every file with this extension, by path.
func files(t *testing.T, ext string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	err := fs.WalkDir(root, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name != "." && d.IsDir() && (d.Name()[0] == '.' || d.Name() == "testdata") {
			return fs.SkipDir
		}
		if path.Ext(name) != ext {
			return nil
		}
		data, err := fs.ReadFile(root, name)
		texts[name] = string(data)
		return err
	})
	if err != nil || len(texts) == 0 {
		t.Fatalf("found %d %s files: %v", len(texts), ext, err)
	}
	return texts
}

func fold(code string) string { return strings.Join(strings.Fields(code), " ") }

func TestGoCodeInTheDocsIsCompiled(t *testing.T) {
	var sources []string
	for _, text := range files(t, ".go") {
		sources = append(sources, fold(text))
	}
	for name, page := range files(t, ".md") {
		for _, block := range goBlock.FindAllStringSubmatch(page, -1) {
			code := fold(block[1])
			if !slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(source, code) }) {
				t.Errorf("%s shows code that no Go file holds:\n%s", name, block[1])
			}
		}
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	pages := files(t, ".md")
	for name, page := range pages {
		for _, m := range link.FindAllStringSubmatch(goBlock.ReplaceAllString(page, ""), -1) {
			target := name
			if m[1] != "" {
				target = path.Join(path.Dir(name), m[1])
			}
			_, err := fs.Stat(root, target)
			anchored := m[2] == "" || slices.ContainsFunc(heading.FindAllStringSubmatch(pages[target], -1), func(h []string) bool {
				return "#"+strings.ReplaceAll(notSlug.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == m[2]
			})
			if err != nil || !anchored {
				t.Errorf("%s links to %s%s, which is not there", name, m[1], m[2])
			}
		}
		if path.Dir(name) == "docs" && !strings.Contains(pages["README.md"], "("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
	}
}
