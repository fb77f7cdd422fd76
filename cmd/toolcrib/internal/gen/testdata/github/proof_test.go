package proof

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-github/v93/github"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
)

var source = flag.String("source", "", "the folder of package github")

// A method's comment names its HTTP operations, and links to GitHub's page for
// each. The link's anchor is a plain request for it, in words that no tool holds.
var (
	documented   = regexp.MustCompile(`(?m)((?:^//.*\n)+)func \(s \*(\w+)Service\) (\w+)\(`)
	operation    = regexp.MustCompile(`//meta:operation (\w+) (\S+)`)
	pagesThrough = regexp.MustCompile(`paginates through all results of (\w+)`)
	anchor       = regexp.MustCompile(`GitHub API docs: \S+#(\S+)`)
)

func comments(t *testing.T) map[string]string {
	files, _ := filepath.Glob(filepath.Join(*source, "*.go"))
	byMethod := map[string]string{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range documented.FindAllStringSubmatch(string(text), -1) {
			byMethod[m[2]+"."+m[3]] = m[1]
		}
	}
	return byMethod
}

type request struct{ method, path, whole string }

func TestEachMethodIsAToolThatIsFoundAndMakesItsCall(t *testing.T) {
	requests := make(chan request, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- request{r.Method, r.URL.Path, fmt.Sprint(r.URL, r.Header, string(body))}
		fmt.Fprint(w, "{}")
	}))
	defer server.Close()
	client, err := github.NewClient(github.WithURLs(new(server.URL+"/"), new(server.URL+"/")))
	if err != nil {
		t.Fatal(err)
	}
	cat, err := catalog.NewBuilder().AddAll("github", slices.Concat(
		IssuesServiceTools(client.Issues), PullRequestsServiceTools(client.PullRequests), RepositoriesServiceTools(client.Repositories))...).Build()
	if err != nil {
		t.Fatal(err)
	}
	search, err := selector.New(t.Context(), cat, nil)
	if err != nil {
		t.Fatal(err)
	}
	tools := map[string]*catalog.Entry{}
	for e := range cat.All() {
		tools[strings.ReplaceAll(e.Name(), "_", "")] = e
	}

	var methods, generated, called, found, all int
	docs := comments(t)
	for name, service := range map[string]any{"Issues": client.Issues, "PullRequests": client.PullRequests, "Repositories": client.Repositories} {
		for method := range reflect.TypeOf(service).Methods() {
			methods++
			tool := tools[strings.ToLower(name+method.Name)]
			if tool == nil {
				continue
			}
			generated++
			doc := docs[name+"."+method.Name]
			if other := pagesThrough.FindStringSubmatch(doc); other != nil {
				doc = docs[name+"."+other[1]]
			}
			callErr, searchErr := checkCall(t, tool, doc, requests), checkSearch(t, search, tool, doc)
			if callErr == nil {
				called++
			}
			if searchErr == nil {
				found++
			}
			if err := errors.Join(callErr, searchErr); err != nil {
				t.Logf("%s: %v", tool.Name(), err)
			} else {
				all++
			}
		}
	}
	t.Logf("of %d methods, %d are tools, %d make the right call, %d are found, and %d do all three", methods, generated, called, found, all)
	if all*10 < methods*9 {
		t.Error("want at least 90%")
	}
}

// checkSearch wants the tool among the first five for GitHub's title of its operation.
func checkSearch(t *testing.T, search *selector.Selector, tool *catalog.Entry, doc string) error {
	title := anchor.FindStringSubmatch(doc)
	if title == nil {
		return fmt.Errorf("its comment gives no title")
	}
	text := strings.ReplaceAll(title[1], "-", " ")
	result, err := search.Select(t.Context(), selector.Query{Text: text, Limit: 5})
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(result.Matches, func(m selector.Match) bool { return m.Tool.ID() == tool.ID() }) {
		return fmt.Errorf("%q does not find it", text)
	}
	return nil
}

// sendsOnlyPart lists the methods in which go-github itself keeps some arguments
// back: a limit on redirects, or the fields of a struct that GitHub does not take.
var sendsOnlyPart = []string{
	"pull_requests_edit", "repositories_create_hook", "repositories_enable_pages",
	"repositories_get_archive_link", "repositories_get_branch", "repositories_list", "repositories_list_iter",
}

// checkCall calls the tool with arguments that are made from its schema alone.
// The request must be the documented one, and must hold every string and number that was given.
func checkCall(t *testing.T, tool *catalog.Entry, doc string, requests chan request) error {
	s := sampler{root: gjson.Parse(tool.Definition().Schema)}
	arguments := s.value(s.root, 0)
	if err := tool.Validate([]byte(arguments)); err != nil {
		return fmt.Errorf("%s: %w", arguments, err)
	}
	_, callErr := tool.Call(t.Context(), []byte(arguments)) // an empty object does not suit every method
	if len(requests) == 0 {
		return fmt.Errorf("no request: %w", callErr)
	}
	got := <-requests
	for len(requests) > 0 {
		<-requests
	}
	if !slices.ContainsFunc(operation.FindAllStringSubmatch(doc, -1), func(op []string) bool {
		path := strings.NewReplacer("{owner}", gjson.Get(arguments, "owner").Str+"{}", "{repo}", gjson.Get(arguments, "repo").Str+"{}").Replace(op[2])
		return got.method == op[1] && regexp.MustCompile("^"+regexp.MustCompile(`\{\w*\}`).ReplaceAllString(path, "[^/]*")+"$").MatchString(got.path)
	}) {
		return fmt.Errorf("%s %s is not its documented operation", got.method, got.path)
	}
	for _, value := range s.given {
		if !strings.Contains(got.whole, value) && !slices.Contains(sendsOnlyPart, tool.Name()) {
			return fmt.Errorf("%s of %.300s is not in the request %.300s", value, arguments, got.whole)
		}
	}
	return nil
}

// A sampler makes arguments in which each string and number is different.
type sampler struct {
	root  gjson.Result
	given []string
}

func (s *sampler) value(schema gjson.Result, depth int) string {
	if ref := schema.Get("$ref").Str; ref != "" {
		schema = s.root.Get("$defs." + strings.TrimPrefix(ref, "#/$defs/"))
	}
	number := strconv.Itoa(7001 + len(s.given))
	switch kind := schema.Get("type").Str; {
	case schema.Get("enum").Exists():
		return schema.Get("enum.0").Raw
	case kind == "object":
		var members []string
		for key, property := range schema.Get("properties").ForEach { // all of a parameter's fields, and below them what is required
			if depth < 2 || strings.Contains(schema.Get("required").Raw, key.Raw) {
				members = append(members, key.Raw+":"+s.value(property, depth+1))
			}
		}
		return "{" + strings.Join(members, ",") + "}"
	case kind == "array":
		return "[" + s.value(schema.Get("items"), depth) + "]"
	case kind == "boolean":
		return "true"
	case schema.Get("format").Str == "date-time":
		return `"2024-05-06T07:08:09Z"`
	case schema.Get("contentEncoding").Exists():
		return `"aGk="`
	case kind == "string":
		s.given = append(s.given, number)
		return `"v` + number + `"`
	}
	s.given = append(s.given, number)
	return number
}
