package needs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/words"
)

// maxListed is how many finders of one thing are weighed. It keeps the work for a tool from growing with the source.
const maxListed = 32

// What a finder's manner adds to its fit.
const (
	searchFit = 1.5 // It finds things by a name or a query.
	listFit   = 1   // It lists them.
)

// finders indexes the tools of a source that only read.
type finders struct {
	byThing map[string][]int // by the stems of their names and descriptions, the plainest first
	byField map[string][]int // by the ID fields that they return, in lower case and without separators
	listed  map[string]bool  // the things that some tool lists or searches for
	self    int              // the one that says who the user is, or -1
	// These have an item for each tool of the source.
	heads  []string  // what its name is mainly about
	manner []float32 // searchFit, listFit or 0
}

// currentUser matches the name of a tool that returns the current user.
var currentUser = lazy.Regexp(`(?i)(?:who.?am.?i|(?:^|get.?|[_/.-])(?:me|myself|authenticated)|(?:current|authenticated).?users?(?:.?profile)?)$`)

func (s *source) indexFinders() *finders {
	f := &finders{
		byThing: map[string][]int{}, byField: map[string][]int{}, listed: map[string]bool{}, self: -1,
		heads: make([]string, len(s.tools)), manner: make([]float32, len(s.tools)),
	}
	var readers []int
	for i, tool := range s.tools {
		if !tool.Deprecated && (tool.Intent == words.Read || tool.Intent == words.Unknown && tool.ReadOnly()) {
			readers, f.heads[i], f.manner[i] = append(readers, i), s.headOf(tool), s.mannerOf(tool)
		}
	}
	slices.SortStableFunc(readers, func(a, b int) int {
		return cmp.Or(len(s.tools[a].Things)-len(s.tools[b].Things), cmp.Compare(f.manner[b], f.manner[a]))
	})
	list := func(in map[string][]int, key string, i int) {
		if listed := in[key]; len(listed) < maxListed && !slices.Contains(listed, i) {
			in[key] = append(listed, i)
		}
	}
	// A search that is named for nothing goes by its description, and before the many tools that have a thing in their names.
	for _, i := range readers {
		for _, thing := range s.tools[i].Things {
			list(f.byThing, thing, i)
		}
		if len(s.tools[i].Things) == 0 {
			for _, thing := range s.described(i) {
				list(f.byThing, thing, i)
			}
		}
	}
	for _, i := range readers {
		if f.self < 0 && len(s.parameters[i]) == 0 && f.manner[i] == 0 && currentUser().MatchString(s.tools[i].Name()) {
			f.self = i
		}
		if f.manner[i] > 0 {
			f.listed[f.heads[i]] = true
			for _, thing := range s.described(i) {
				list(f.byThing, thing, i)
			}
		}
		for _, path := range s.tools[i].Returns() {
			// "owner.id" is an owner_id, and "data.owner_id" is one too.
			if field := path[strings.LastIndex(path, ".")+1:]; s.endsInID(field) {
				list(f.byField, fieldKey(path), i)
				list(f.byField, fieldKey(field), i)
			}
		}
		const depth = 6
		eachField(gjson.GetBytes(s.tools[i].MCP(), "outputSchema"), depth, func(name string) { list(f.byField, fieldKey(name), i) })
	}
	return f
}

// described returns the things that a tool's description opens with.
func (s *source) described(i int) []string {
	return s.reader.Things(opening(s.tools[i].Definition().Description))
}

// headOf returns the stem of what a tool's name is mainly about: "run" in "list_workflow_runs_for_repo".
func (s *source) headOf(tool Tool) (head string) {
	for _, w := range s.reader.Split(tool.Name()) {
		if head != "" && (words.CueOf(w.Text, words.ClassOf(w.Text)).OpensQualifier() || string(w.Text) == "of") {
			break
		}
		if words.IsSubject(w) && !isIDWord(string(w.Text)) {
			head = s.reader.Stem(w.Text)
		}
	}
	return head
}

// mannerOf says whether a tool searches or lists, by its name and the first word of its description.
func (s *source) mannerOf(tool Tool) (fit float32) {
	opening, _, _ := strings.Cut(tool.Definition().Description, " ")
	var previous string
	for _, w := range s.reader.Split(tool.Name() + " " + opening) {
		switch class := words.ClassOf(w.Text); {
		case w.Extra:
			continue
		case class.Searches(), previous == "by" && !isIDWord(string(w.Text)):
			return searchFit
		case class.Lists(), string(w.Text) == "all":
			fit = listFit
		}
		previous = string(w.Text)
	}
	if name := tool.Name(); strings.HasSuffix(name, "s") && !strings.HasSuffix(name, "etails") {
		return listFit
	}
	return fit
}

// eachField calls do with the name of each property of a schema.
func eachField(schema gjson.Result, depth int, do func(name string)) {
	if depth == 0 || !schema.IsObject() {
		return
	}
	schema.Get("properties").ForEach(func(name, property gjson.Result) bool {
		do(name.Str)
		eachField(property, depth-1, do)
		return true
	})
	eachField(schema.Get("items"), depth-1, do)
}

// separators are what fieldKey leaves out.
var separators = strings.NewReplacer("_", "", ".", "", "-", "")

// fieldKey returns the form in which fields and parameters are compared.
func fieldKey(name string) string { return strings.ToLower(separators.Replace(name)) }
