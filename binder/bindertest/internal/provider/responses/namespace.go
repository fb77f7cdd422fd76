package responses

// A script knows a function in a namespace as "namespace.function". Neither name may hold a dot.

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider"
)

// readNamespace adds a namespace's functions to block, and offers them. A deferred one is left out
// unless a search has found it. seen holds the names in the same list of tools so far.
func (r *reader) readNamespace(at string, def gjson.Result, found bool, seen map[string]bool, block *provider.ToolBlock) {
	name, members := def.Get("name").Str, def.Get("tools").Array()
	if !provider.LegalName.MatchString(name) || len(name) > provider.ShortName {
		r.Reject("%s: invalid name %q for a namespace", at, name)
	}
	if len(members) == 0 {
		r.Reject("%s.tools: a namespace must have at least one tool", at)
	}
	r.Unique(at, seen, name+".")
	r.namespaces[name] = true
	block.Add(name, name+def.Get("description").Str)
	for i, member := range members {
		if member.Get("type").Str != "function" {
			block.Add(provider.Fingerprint(member), provider.Compact(member))
			continue
		}
		at := fmt.Sprintf("%s.tools[%d]", at, i)
		t := r.ReadTool(at, member, "parameters", provider.LongName)
		t.Name = name + "." + t.Name
		r.Unique(at, seen, t.Name)
		if found || !member.Get("defer_loading").Bool() {
			r.Offer(t)
			block.Add(provider.Fingerprint(member), provider.Billed(t))
		}
	}
}

// calledName returns the name by which a script knows the function of a call. A function that
// was added outside any namespace is called with its own name for one, which does not count.
func (r *reader) calledName(call gjson.Result) string {
	name, namespace := call.Get("name").Str, call.Get("namespace").Str
	if namespace == "" || namespace == name && !r.namespaces[namespace] {
		return name
	}
	return namespace + "." + name
}

// splitName returns the parts of a script's name for a function, if that is in a declared namespace.
func (r *reader) splitName(scripted string) (namespace, name string, ok bool) {
	namespace, name, ok = strings.Cut(scripted, ".")
	return namespace, name, ok && r.namespaces[namespace]
}
