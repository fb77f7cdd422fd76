package needs

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/words"
)

// maxListed is how many finders of one thing are weighed. It keeps the work for a tool from growing with the source.
const maxListed = 32

// What each sign adds to the fit of a finder.
const (
	namedFit     = 3    // It is named for the thing. It has half of this if the thing is not what its name is mainly about.
	describedFit = 1    // Only its description has the thing.
	returnsFit   = 2    // It returns a field that has the parameter's name.
	pointedFit   = 2    // The parameter's description has all the words of its name.
	kinFit       = 2    // Its name has all the other words of the tool in need, as within one service.
	strangerFit  = -0.5 // Its name has a word that the tool in need lacks. This counts for each.
	selfFit      = 6    // The thing is a user, and it says who the user is.
	searchFit    = 1.5  // It finds things by a name or a query.
	listFit      = 1    // It lists them.
	// leastFit is what a finder must have. A description alone will do only for a tool that searches or lists.
	leastFit = 1.5
)

// finders indexes the tools of a source that only read.
type finders struct {
	byThing map[string][]int // by the stems of their names and descriptions, the plainest first
	byField map[string][]int // by the ID fields that they return, in lower case and without separators
	heads   map[int]string   // what each one's name is mainly about
	listed  map[string]bool  // the things that some tool lists or searches for
	self    int              // the one that says who the user is, or -1
	manner  map[int]float32  // what each one gains for searching or listing
}

// currentUser matches the name of a tool that returns the current user.
var currentUser = regexp.MustCompile(`(?i)(?:who.?am.?i|(?:^|get.?|[_/.-])(?:me|myself|authenticated)|(?:current|authenticated).?users?(?:.?profile)?)$`)

func (s *source) indexFinders() *finders {
	f := &finders{byThing: map[string][]int{}, byField: map[string][]int{}, heads: map[int]string{}, manner: map[int]float32{}, listed: map[string]bool{}, self: -1}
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
	// Searches that are named for nothing go before the many tools that have a thing in their names.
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
		if f.self < 0 && len(s.parameters[i]) == 0 && f.manner[i] == 0 && currentUser.MatchString(s.tools[i].Name()) {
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
			list(f.byField, fieldKey(path), i)
			list(f.byField, fieldKey(path[strings.LastIndex(path, ".")+1:]), i)
		}
		const depth = 6
		eachField(gjson.GetBytes(s.tools[i].MCP(), "outputSchema"), depth, func(name string) { list(f.byField, fieldKey(name), i) })
	}
	return f
}

// described returns the things that a tool's description opens with.
func (s *source) described(i int) []string {
	description := s.tools[i].Definition().Description
	return s.reader.Things(description[:min(len(description), openingBytes)])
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

var separators = strings.NewReplacer("_", "", ".", "", "-", "")

func fieldKey(name string) string { return strings.ToLower(separators.Replace(name)) }

// findersOf returns the need for an ID that the tool at self takes.
func (s *source) findersOf(p *parameter, self int) Need {
	if s.finders == nil {
		s.finders = s.indexFinders()
	}
	need, things := Need{Kind: Identifier, Parameter: p.name}, s.identified(p, self)
	var returning, candidates []int
	if len(p.things) > 0 {
		returning = s.finders.byField[fieldKey(p.name)]
	}
	// Where the name says nothing that the source knows, the description may: "the code from the airport search".
	for _, thing := range slices.Concat(things, p.about) {
		if len(candidates) < 2*maxListed {
			candidates = append(candidates, s.finders.byThing[thing]...)
		}
	}
	if len(things) > 0 {
		need.Thing = things[len(things)-1]
	}
	candidates = append(candidates, returning...)
	slices.Sort(candidates)
	for _, i := range slices.Compact(candidates) {
		if i == self || s.takes(i, need.Thing) {
			continue
		}
		fit := s.fit(i, p, things, self)
		if slices.Contains(returning, i) {
			fit += returnsFit
		}
		if fit == 0 {
			continue
		}
		hurdles, has := s.hurdles(i, self), s.tools[i].Things
		plain := hurdles <= 0 && words.Shared(has, slices.Concat(things, s.tools[self].Things)) == len(has) &&
			(need.Thing == "user" || !slices.Contains(has, "user"))
		if fit += s.finders.manner[i] - hurdles; fit >= leastFit {
			need.Suppliers = append(need.Suppliers, Supplier{Tool: i, Fit: fit, Searches: s.finders.manner[i] == searchFit, Partial: !plain})
		}
	}
	if need.Thing == "user" && s.finders.self >= 0 {
		need.Suppliers = append(need.Suppliers, Supplier{Tool: s.finders.self, Fit: selfFit})
	}
	need.Suppliers = best(need.Suppliers)
	return need
}

// identified returns what a parameter of the tool at i identifies, the main thing last.
func (s *source) identified(p *parameter, i int) []string {
	if p.identified == nil {
		p.identified = s.identify(*p, i)
	}
	return p.identified
}

func (s *source) identify(p parameter, i int) []string {
	if len(p.things) > 0 && len(s.finders.byThing[p.things[len(p.things)-1]]) > 0 {
		return p.things
	}
	// The name says nothing that the source knows. So we take the first thing that some tool lists, of those that the
	// description or the tool's name has, and that no other parameter stands for.
	for _, thing := range slices.Concat(p.about, s.tools[i].Things) {
		hasOwn := func(other parameter) bool { return other.name != p.name && strings.HasPrefix(other.name, thing) }
		if s.finders.listed[thing] && !slices.ContainsFunc(s.parameters[i], hasOwn) {
			return []string{thing}
		}
	}
	if len(p.things) > 0 {
		return p.things
	}
	return s.tools[i].Things
}

// takes reports whether the tool at i needs the very ID that is being looked for.
func (s *source) takes(i int, thing string) bool {
	for j := range s.parameters[i] {
		if own := &s.parameters[i][j]; own.identifies {
			if things := s.identified(own, i); len(things) > 0 && things[len(things)-1] == thing {
				return true
			}
		}
	}
	return false
}

// fit weighs the words of the finder at i against the things that are looked for.
func (s *source) fit(i int, p *parameter, things []string, self int) (fit float32) {
	has := s.tools[i].Things
	if pointed := words.Shared(has, p.about) - words.Shared(has, things); pointed > 0 && pointsElsewhere(p.description) {
		fit += pointedFit * float32(words.Shared(has, p.about)) / float32(len(has))
	}
	if len(things) == 0 {
		return fit
	}
	main, own := things[len(things)-1], s.tools[self].Things
	switch wanted := float32(words.Shared(has, things)) / float32(len(things)); {
	case s.finders.heads[i] == main:
		fit += namedFit * (1 + wanted) / 2
	case slices.Contains(has, main):
		fit += namedFit * wanted / 2
	case !slices.Contains(s.finders.byThing[main], i):
		return fit
	case len(has) == 0:
		return fit + 2*describedFit // It is the source's search for everything.
	default:
		fit += describedFit
	}
	for _, thing := range has {
		switch {
		case slices.Contains(things, thing):
		case !slices.Contains(own, thing):
			fit += strangerFit
		case thing != s.finders.heads[i]:
			fit += kinFit / float32(len(own)-words.Shared(own, things))
		}
	}
	return max(fit, 0)
}

// pointsElsewhere reports whether a parameter's description says where its value comes from.
func pointsElsewhere(description string) bool {
	return slices.ContainsFunc([]string{" from ", " via ", " through ", " using ", " returned by "}, func(cue string) bool {
		return strings.Contains(description, cue)
	})
}

// hurdles weighs what the finder at i requires and the tool at self does not. An ID is one more lookup, and another
// value shows that it works in another scope, as for an organization and not a repository. A search has its query.
func (s *source) hurdles(i, self int) (n float32) {
	for _, p := range s.parameters[i] {
		shared := slices.ContainsFunc(s.parameters[self], func(own parameter) bool { return own.name == p.name })
		switch {
		case shared && (!p.identifies || len(p.things) > 0):
			n -= 0.25
		case p.identifies:
			n++
		case s.finders.manner[i] != searchFit:
			n += 0.5
		}
	}
	return n
}
