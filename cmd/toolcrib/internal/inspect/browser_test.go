package inspect_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// TestTheJobsInABrowser starts some sites, and has testdata/jobs.mjs use them as a person would.
func TestTheJobsInABrowser(t *testing.T) {
	if os.Getenv("TOOLCRIB_CHROMIUM") == "" || os.Getenv("TOOLCRIB_NPM") == "" {
		t.Skip("set TOOLCRIB_CHROMIUM and TOOLCRIB_NPM to use the page in a browser")
	}
	const markup = `<img src=x onerror=alert(1)><script>alert(2)</script>`
	marked := newSite(t)
	marked.Catalog = testkit.Must(catalog.NewBuilder().Import("web",
		catalog.Tool{Name: "one", Description: markup}, catalog.Tool{Name: "two", Description: markup}, catalog.Tool{Name: "bare"}).Build())
	marked.write(marked.CasesPath, plain.JSON(object{"query": markup, "tools": []string{"web/bare"}}))

	sites := object{}
	for name, s := range map[string]*site{"fresh": newSite(t), "shop": newSite(t).withExample(), "marked": marked, "slow": newSite(t)} {
		sites[name] = object{"url": s.start().url, "cases": s.CasesPath, "tuning": s.TuningPath}
	}
	out, err := exec.CommandContext(t.Context(), "node", "testdata/jobs.mjs", plain.JSON(sites), markup).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
