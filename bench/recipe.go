package main

// The article's RequestTools, rebuilt from its description. It is not its author's code.

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
)

const (
	recipeName = "RequestTools"
	// With this description the definition has the article's size, 144 estimated tokens.
	recipeDescription = "Search the tool catalog and make the best matching tools available for the rest of this conversation. " +
		"Call this first whenever a request needs an external system, live data or an action that no listed tool provides, " +
		"then call one of the tools that it returns. Do not call it for general knowledge or chat."
	recipeSchema = `{"type":"object","properties":{` +
		`"operation":{"description":"Describe the operation, system, or data you need.","type":"string"},` +
		`"tags":{"description":"Optional tags that narrow the catalog.","type":"array","items":{"type":"string"}}},"required":["operation"]}`
	topK = 5
)

// An overlap ranks tools by the words that they share with a query: 4 for each in the name, 3 in the source or
// tags, and 1 in the description. The article names the fields and not the weights.
type overlap struct {
	tools   []*catalog.Entry
	weights []map[string]int
}

type scored struct {
	tool  *catalog.Entry
	score int
}

func newOverlap(c *catalog.Catalog) *overlap {
	o := &overlap{tools: slices.SortedFunc(c.All(), func(a, b *catalog.Entry) int { return cmp.Compare(a.Name(), b.Name()) })}
	for _, e := range o.tools {
		weights := map[string]int{}
		for weight, text := range map[int]string{4: e.Name(), 3: e.Source() + " " + strings.Join(e.Hints().Tags, " "), 1: e.Definition().Description} {
			for _, word := range distinctWords(text) {
				weights[word] += weight
			}
		}
		o.weights = append(o.weights, weights)
	}
	return o
}

// best returns five tools, however low they score, with ties by name.
func (o *overlap) best(query string) []scored {
	words := distinctWords(query)
	all := make([]scored, len(o.tools))
	for i, e := range o.tools {
		all[i].tool = e
		for _, word := range words {
			all[i].score += o.weights[i][word]
		}
	}
	slices.SortStableFunc(all, func(a, b scored) int { return b.score - a.score })
	return all[:min(len(all), topK)]
}

func distinctWords(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(splitWords(text))))
}

// splitWords returns the words of text in lower case, with identifiers split.
func splitWords(text string) []string {
	var b strings.Builder
	var last rune
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			b.WriteByte(' ')
		}
		b.WriteRune(unicode.ToLower(r))
		last = r
	}
	return strings.FieldsFunc(b.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// newRecipe returns a toolset whose search binds five tools, and lists them in as little JSON as is useful.
func newRecipe(c *catalog.Catalog) (binder.Toolset, error) {
	type match struct {
		Name   string `json:"name"`
		Source string `json:"source,omitempty"`
		Score  int    `json:"score"`
	}
	ranker := newOverlap(c)
	handle := func(ctx context.Context, arguments json.RawMessage) (catalog.Result, error) {
		var in searchArguments
		if err := json.Unmarshal(arguments, &in); err != nil {
			return catalog.Result{}, err
		}
		var matches []match
		var ids []string
		for _, m := range ranker.best(in.Operation) {
			matches, ids = append(matches, match{m.tool.Definition().Name, m.tool.Source(), m.score}), append(ids, m.tool.ID())
		}
		return catalog.TextResult(plain.JSON(map[string][]match{"bound": matches})), binder.Bind(ctx, ids...)
	}
	all, err := catalog.NewBuilder().Include(c).Add("recipe", catalog.Tool{
		Name: recipeName, Description: recipeDescription, Schema: json.RawMessage(recipeSchema), Handler: handle,
	}).Build()
	return binder.Tools{Catalog: all, Policy: binder.Policy{Pinned: []string{"recipe/" + recipeName}}}, err
}

type searchArguments struct {
	Operation string `json:"operation"`
}
