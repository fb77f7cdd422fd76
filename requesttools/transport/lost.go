package transport

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// maxEmptySearches is how many searches may have no words, with none that has any, before the app is suspected.
const maxEmptySearches = 2

// namesSearch matches arguments that give request_tools as the name of a tool.
var namesSearch = lazy.Regexp(`(?i)"\w*(tool|function)\w*"\s*:\s*"` + portable.RequestTools + `"`)

// losesSearches reports whether the history shows that the app does not keep the model's searches as they were made.
// Some apps turn a call to a tool that they do not know into a call to another, or drop its arguments. No search can
// then be answered, and the model would never get a tool.
func (ix *index) losesSearches(history []binder.Message) bool {
	if ix.tools.Has(portable.RequestTools) { // With a stand-in, it does from now on.
		return false
	}
	empty, whole := 0, 0
	for _, m := range history {
		for _, call := range m.Calls {
			switch {
			case call.Name != portable.RequestTools:
				if ix.isRenamedSearch(call) {
					return true
				}
			case len(gjson.Parse(call.Arguments).Map()) > 0:
				whole++
			default:
				empty++
			}
		}
	}
	return whole == 0 && empty > maxEmptySearches
}

// isRenamedSearch reports whether a call to another tool stands for a search. A real tool may be given the word,
// as when an agent looks through source code, so there it must be given as a tool's name.
func (ix *index) isRenamedSearch(call binder.Call) bool {
	if !strings.Contains(call.Arguments, portable.RequestTools) {
		return false
	}
	return !ix.tools.Has(call.Name) || namesSearch().MatchString(call.Arguments)
}
