package wiretest_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/bindertest"
)

const marker = `,"cache_control":{"type":"ephemeral"}`

// A request is a body's own bytes in pieces, with the cache markers set apart.
type request struct {
	settings, tools, messages []string
	markers                   []string
}

func split(body []byte) request {
	var r request
	unmarked := func(where, raw string) string {
		if strings.Contains(raw, marker) {
			r.markers = append(r.markers, where)
		}
		return strings.ReplaceAll(raw, marker, "")
	}
	list := func(key string, v gjson.Result) (items []string) {
		for i, item := range v.Array() {
			items = append(items, unmarked(fmt.Sprintf("%s[%d]", key, i), item.Raw))
		}
		return items
	}
	for key, v := range gjson.ParseBytes(body).ForEach {
		switch key.Str {
		case "tools":
			if functions := v.Get("0.functionDeclarations"); functions.Exists() {
				v = functions // Gemini has them all in one tool
			}
			r.tools = list(key.Str, v)
		case "input", "messages", "contents":
			r.messages = list(key.Str, v)
		case "cache_control":
			r.markers = append(r.markers, "the end")
		case "stream", "stream_options":
		default:
			r.settings = append(r.settings, key.Raw+":"+unmarked(key.Str, v.Raw))
		}
	}
	return r
}

// common returns the length of the longest prefix of both.
func common(a, b []string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// repeats reports whether next has all of previous byte for byte, and adds
// only messages and deferred tools. Which tools are allowed may differ.
func repeats(previous, next bindertest.Exchange) bool {
	p, n := split(previous.Body), split(next.Body)
	isChoice := func(setting string) bool { return strings.HasPrefix(setting, `"tool_choice"`) }
	p.settings, n.settings = slices.DeleteFunc(p.settings, isChoice), slices.DeleteFunc(n.settings, isChoice)
	eager := func(tool string) bool { return !gjson.Get(tool, "defer_loading").Bool() }
	return slices.Equal(p.settings, n.settings) && common(p.messages, n.messages) == len(p.messages) &&
		common(p.tools, n.tools) == len(p.tools) && !slices.ContainsFunc(n.tools[len(p.tools):], eager)
}

// cached reports whether the provider read all of previous from its cache when it got next.
func cached(previous, next bindertest.Exchange) bool {
	return next.Usage.CacheRead >= previous.Usage.Input
}

// misses checks each request from the one at index from against the one before
// it, and counts those that do not repeat it. The others must be read from the cache.
func (a *agent) misses(from int) (n int) {
	a.t.Helper()
	all := a.server.Exchanges()
	for i := max(from, 1); i < len(all); i++ {
		if previous, next := all[i-1], all[i]; !repeats(previous, next) {
			n++
		} else if !cached(previous, next) {
			a.t.Errorf("request %d read only %d of %d tokens from the cache:\n%s", i+1, next.Usage.CacheRead, previous.Usage.Input, next.Body)
		}
	}
	return n
}
