// Package needs infers which tools a tool cannot be used without: those that find the IDs that it takes, and the
// one that signs in. It reads only definitions, so it treats Go functions, OpenAPI and MCP alike.
package needs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/words"
)

// maxPerTool is the most needs that are inferred for one tool.
const maxPerTool = 4

// maxSuppliers is how many tools are kept for one need.
const maxSuppliers = 6

// A Tool is one tool of a source, with what the selector already knows of it.
type Tool struct {
	*catalog.Entry
	Intent     words.Intent
	Things     []string // the stems of what its name speaks of
	Deprecated bool
}

// maySupply reports whether a tool may come along unasked.
func (t Tool) maySupply() bool { return t.Intent != words.Remove && !t.Deprecated }

// A Need is something that a tool must have first. Any one of the suppliers meets it.
type Need struct {
	Kind Kind
	// Parameter is the one whose value is needed, if there is one.
	Parameter string
	// Thing is the stem of what that value identifies, if it is known.
	Thing string
	// Suppliers are best first. None of them deletes or is deprecated.
	Suppliers []Supplier
}

// A Kind says how a [Need] is known.
type Kind uint8

// The kinds.
const (
	Identifier Kind = iota // The tool takes an ID, which the suppliers find.
	Mentioned              // Its definition says to use the supplier first.
	SignIn                 // It takes a session, or says that the user must be signed in.
)

// A Supplier is a tool that meets a need.
type Supplier struct {
	// Tool is its place in the source.
	Tool int
	// Fit orders the suppliers of one need. It is above zero.
	Fit float32
	// Searches says that it finds things by a name or a query. Partial says that it may find only some of them,
	// such as the saved ones, or those of one owner.
	Searches, Partial bool
}

// Infer returns the needs of each of one source's tools. Its work for each tool is bounded, however many there are.
func Infer(tools []Tool, reader *words.Reader) [][]Need {
	all := make([][]Need, len(tools))
	if len(tools) == 1 {
		return all
	}
	s := &source{tools: withoutPrefix(tools), reader: reader, parameters: make([][]parameter, len(tools)), signIn: -1}
	for i, tool := range s.tools {
		s.parameters[i] = s.readParameters(tool)
		if s.signIn < 0 && tool.maySupply() && s.signsIn(tool) {
			s.signIn = i
		}
	}
	s.markKeys()
	for i := range tools {
		all[i] = s.needsOf(i)
	}
	return all
}

// withoutPrefix leaves out a word that every name starts with. "drive_search" then searches for anything, and not for drives.
func withoutPrefix(tools []Tool) []Tool {
	for _, tool := range tools {
		if len(tool.Things) == 0 || tool.Things[0] != tools[0].Things[0] {
			return tools
		}
	}
	tools = slices.Clone(tools)
	for i := range tools {
		tools[i].Things = tools[i].Things[1:]
	}
	return tools
}

// A source is the working memory for one call to [Infer].
type source struct {
	tools      []Tool
	reader     *words.Reader
	parameters [][]parameter // the required ones of each tool
	signIn     int           // the place of the tool that signs in, or -1

	suppliers []Supplier // a buffer for those of one need

	// These are made on first use, since many sources have no needs.
	finders *finders
	names   map[string]int
}

// speaksOfSession reports whether a text suggests that its tool works only once the user has signed in.
func speaksOfSession(text string) bool {
	text = strings.ToLower(text)
	has := func(cue string) bool { return strings.Contains(text, cue) }
	return slices.ContainsFunc([]string{"login", "log in ", "logged in", "sign in ", "signed in", "authenticat"}, has) ||
		has("token") && (has("access") || has("auth")) || has("session") && (has("token") || has("session_id") || has("sessionid"))
}

func (s *source) needsOf(i int) (found []Need) {
	add := func(need Need) {
		same := func(n Need) bool { return n.Suppliers[0].Tool == need.Suppliers[0].Tool && n.Thing == need.Thing }
		if len(need.Suppliers) > 0 && len(found) < maxPerTool && !slices.ContainsFunc(found, same) {
			found = append(found, need)
		}
	}
	description := s.tools[i].Definition().Description
	needsSession := s.signIn >= 0 && s.signIn != i && speaksOfSession(description)
	for j := range s.parameters[i] {
		p := &s.parameters[i][j]
		if s.signIn >= 0 && speaksOfSession(p.name) {
			needsSession = s.signIn != i
		} else if named := s.mentions(p.description, i); len(named) > 0 {
			add(Need{Kind: Mentioned, Parameter: p.name, Suppliers: named})
		} else if p.identifies {
			add(s.findersOf(p, i))
		}
	}
	for sentence := range strings.SplitSeq(description, ". ") {
		if saysFirst(sentence) {
			add(Need{Kind: Mentioned, Suppliers: s.mentions(sentence, i)})
		}
	}
	if needsSession {
		add(Need{Kind: SignIn, Suppliers: []Supplier{{Tool: s.signIn, Fit: 1}}})
	}
	return found
}

// signsIn reports whether a tool's name ends or starts with a word for signing in. "list_login_events" does not.
func (s *source) signsIn(tool Tool) bool {
	if tool.Intent != words.Unknown {
		return false
	}
	name := strings.ToLower(tool.Name())
	return slices.ContainsFunc([]string{"login", "log_in", "log-in", "signin", "sign_in", "sign-in", "authenticate"}, func(word string) bool {
		return strings.HasPrefix(name, word) || strings.HasSuffix(name, word)
	})
}

// saysFirst reports whether a sentence of a description may speak of an earlier step. Most that name another tool
// offer it as an alternative.
func saysFirst(sentence string) bool {
	// Some cues lack their first letter, which may be a capital.
	has := func(cue string) bool { return strings.Contains(sentence, cue) }
	return (has("irst") || has("before") || has("Before") || has("btain") || has("returned by") || has("rerequisite")) && !has("instead")
}

// mentions returns the other tools that may supply, and whose exact names are in text.
func (s *source) mentions(text string, self int) (named []Supplier) {
	if !words.IsIdentifier(text) && !strings.Contains(text, "`") {
		return nil
	}
	if s.names == nil {
		s.names = make(map[string]int, len(s.tools))
		for i, tool := range s.tools {
			if tool.maySupply() {
				s.names[tool.Name()] = i
			}
		}
	}
	for word := range strings.FieldsSeq(text) {
		if word[0] != '`' && !words.IsIdentifier(word) {
			continue
		}
		if i, ok := s.names[strings.Trim(word, "`'\"()[]*,.;:")]; ok && i != self {
			named = append(named, Supplier{Tool: i, Fit: 1})
		}
	}
	return best(named)
}

// best returns a copy of the best few suppliers, and the best that searches. More than one are kept because the caller
// may not see the first, and because the request may point to another.
func best(suppliers []Supplier) []Supplier {
	slices.SortFunc(suppliers, func(a, b Supplier) int { return cmp.Or(cmp.Compare(b.Fit, a.Fit), a.Tool-b.Tool) })
	suppliers = slices.Compact(suppliers)
	kept := slices.Clone(suppliers[:min(len(suppliers), maxSuppliers)])
	if i := slices.IndexFunc(suppliers, func(s Supplier) bool { return s.Searches }); i >= len(kept) {
		kept = append(kept, suppliers[i])
	}
	return kept
}

// IsGivenIn reports whether a request holds the ID already, as a number after the thing's name or initials:
// "pull request 57", "PR 57". A number after "#" is taken for any ID.
func (n Need) IsGivenIn(text string) bool {
	if n.Thing == "" || !strings.ContainsAny(text, digits) {
		return false
	}
	root := strings.TrimSuffix(n.Thing, "i") // The stem of "policy" is "polici".
	names := func(word string) bool { return len(word) >= len(root) && strings.EqualFold(word[:len(root)], root) }
	var before [2]string // the two words before this one
	for word := range strings.FieldsSeq(text) {
		if number, marked := strings.CutPrefix(word, "#"); isNumber(number) {
			last := before[1]
			isInitials := len(last) == 2 && last == strings.ToUpper(last) && last[0]|0x20 == n.Thing[0]
			if marked || isInitials || names(last) || names(before[0]) && !words.IsFiller([]byte(last)) {
				return true
			}
		}
		before = [2]string{before[1], word}
	}
	return false
}

const digits = "0123456789"

// isNumber reports whether a word is all digits, apart from the punctuation after it.
func isNumber(word string) bool {
	return word != "" && '0' <= word[0] && word[0] <= '9' && strings.Trim(strings.TrimLeft(word, digits), ".,;:!?)") == ""
}
