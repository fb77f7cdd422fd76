package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector/tune"
)

// A workload is a catalog and prompts, each of which starts a conversation of its own.
type workload struct {
	name    string
	catalog *catalog.Catalog
	prompts []prompt
}

func articleWorkload(size int, prompts []prompt) (workload, error) {
	cat, err := articleCatalog(size)
	return workload{"article", cat, prompts}, err
}

// readTools imports a tools file whose tools all give the stand-in result.
func readTools(path string) (*catalog.Catalog, error) {
	return catalog.NewBuilder().ImportFile(path, func(context.Context, string, string, json.RawMessage) (catalog.Result, error) {
		return catalog.TextResult(toolResult), nil
	}).Build()
}

// readSet reads the tools.json and cases.jsonl in dir.
func readSet(dir string) (*catalog.Catalog, []tune.Case, error) {
	cat, err := readTools(filepath.Join(dir, "tools.json"))
	if err != nil {
		return nil, nil, err
	}
	cases, err := tune.ReadCases(filepath.Join(dir, "cases.jsonl"))
	return cat, cases, err
}

// setWorkload returns the cases of a labelled set that need one tool.
func setWorkload(dir string) (workload, error) {
	cat, cases, err := readSet(dir)
	w := workload{name: filepath.Base(dir), catalog: cat}
	for _, c := range cases {
		if len(c.Tools) == 1 {
			w.prompts = append(w.prompts, prompt{c.Query, c.Tools[0]})
		}
	}
	return w, err
}

// realWorkloads reads the two real catalogs from the data folder.
func realWorkloads(dir string) ([]workload, error) {
	github, err := readTools(filepath.Join(dir, "catalogs", "github.json"))
	if err != nil {
		return nil, err
	}
	azure, err := setWorkload(filepath.Join(dir, "data", "azure-mcp"))
	return []workload{{"github", github, githubPrompts}, azure}, err
}

// sample keeps so many tools, and at most so many of the prompts that they serve. The seed decides which.
// Tools that have a prompt are drawn first.
func (w workload) sample(tools, prompts int, seed uint64) (workload, error) {
	random := rand.New(rand.NewPCG(seed, 0))
	all := slices.Collect(w.catalog.All())
	random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	var asked, others []*catalog.Entry
	for _, e := range all {
		if slices.ContainsFunc(w.prompts, func(p prompt) bool { return p.tool == e.ID() }) {
			asked = append(asked, e)
		} else {
			others = append(others, e)
		}
	}
	if tools > len(all) {
		return w, fmt.Errorf("%s has %d tools, not %d", w.name, len(all), tools)
	}
	b := catalog.NewBuilder()
	for _, e := range append(asked, others...)[:tools] {
		d := e.Definition()
		b.Import(e.Source(), catalog.Tool{Name: e.Name(), Description: d.Description, Schema: json.RawMessage(d.Schema), Tags: e.Hints().Tags, Handler: e.Call})
	}
	cat, err := b.Build()
	kept := slices.DeleteFunc(slices.Clone(w.prompts), func(p prompt) bool { return cat.Lookup(p.tool) == nil })
	random.Shuffle(len(kept), func(i, j int) { kept[i], kept[j] = kept[j], kept[i] })
	return workload{w.name, cat, kept[:min(len(kept), prompts)]}, err
}

// githubPrompts are model-written and model-labelled, for the tools of github/github-mcp-server.
var githubPrompts = []prompt{
	{"Which branches does acme/shop have?", "list_branches"},
	{"Start a branch called fix-login off main in acme/shop.", "create_branch"},
	{"Merge PR 412 in acme/shop.", "merge_pull_request"},
	{"Open a pull request from fix-login into main.", "create_pull_request"},
	{"Show me what is in src/server.go in acme/shop.", "get_file_contents"},
	{"Who last changed each line of main.go?", "get_file_blame"},
	{"Why did CI job 9931 fail? Show me its output.", "get_job_logs"},
	{"Re-run the deploy workflow.", "actions_run_trigger"},
	{"What is the newest release of cli/cli?", "get_latest_release"},
	{"Which account am I signed in with?", "get_me"},
	{"Do I have any unread notifications?", "list_notifications"},
	{"Comment \"fixed in 2.1\" on issue 88.", "add_issue_comment"},
	{"Find issues that mention a memory leak in any acme repo.", "search_issues"},
	{"Where in our code is parseConfig called?", "search_code"},
	{"Are there Dependabot alerts on acme/shop?", "list_dependabot_alerts"},
	{"Have any credentials been leaked in acme/shop?", "list_secret_scanning_alerts"},
	{"Fork golang/example to my account.", "fork_repository"},
	{"Who is on the platform team?", "get_team_members"},
	{"What was committed to main last week?", "list_commits"},
	{"Save this snippet as a private gist.", "create_gist"},
	{"Ask Dana to review pull request 57.", "request_pull_request_reviewers"},
	{"Remove docs/old.md from the repository.", "delete_file"},
	{"Show the diff of PR 57.", "pull_request_read"},
	{"Find popular Go repositories for parsing YAML.", "search_repositories"},
	{"Explain how a hash table works.", ""},
	{"Write a haiku about compilers.", ""},
	{"What is the difference between a merge and a rebase?", ""},
	{"Give me two tips for writing a good commit message.", ""},
	{"What makes a pull request easy to review?", ""},
	{"Explain semantic versioning.", ""},
	{"Translate \"good morning\" into French.", ""},
	{"Thanks, that is all for today.", ""},
}
