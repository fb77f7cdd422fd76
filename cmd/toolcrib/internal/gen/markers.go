package gen

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/portable"
)

const marker = "//toolcrib:tool"

// marks are what the user has said about a candidate.
type marks struct {
	marked             bool
	name               string
	tags, needs        []string
	only               []onlyRule
	readOnly, approval bool
}

// looksLikeMarker also matches a marker with a slip in it, which must not pass for a plain comment.
var looksLikeMarker = lazy.Regexp(`(?i)^//\s*toolcrib:\s?\w+`)

// readMarkers gives each candidate its marks. It refuses a marker that marks nothing.
func readMarkers(s *source, all []*candidate) error {
	used := map[*ast.Comment]bool{}
	for _, c := range all {
		for _, line := range cmp.Or(s.doc(c.function), new(ast.CommentGroup)).List {
			if !looksLikeMarker().MatchString(line.Text) {
				continue
			}
			used[line] = true
			if err := c.parse(line.Text); err != nil {
				return fmt.Errorf("%s: %w", s.Fset.Position(line.Pos()), err)
			}
		}
	}
	for _, file := range s.Syntax {
		for _, group := range file.Comments {
			for _, line := range group.List {
				if strings.HasPrefix(line.Text, marker) && !used[line] {
					return fmt.Errorf("%s: %s must stand directly above a function or method", s.Fset.Position(line.Pos()), marker)
				}
			}
		}
	}
	return nil
}

// parse reads a line such as "//toolcrib:tool readonly name=find_order tags=orders,billing".
func (m *marks) parse(line string) error {
	fields := strings.Fields(line)
	if fields[0] != marker {
		return fmt.Errorf("write the marker as %s, without a space", marker)
	}
	m.marked = true
	for _, field := range fields[1:] {
		key, value, _ := strings.Cut(field, "=")
		switch list := strings.Split(value, ","); {
		case field == "readonly":
			m.readOnly = true
		case field == "approval":
			m.approval = true
		case key == "name" && portable.LegalName(value) && !portable.ReservedName(value):
			m.name = value
		case key == "name":
			return fmt.Errorf("the name %q is reserved, or is not 1 to 64 letters, digits, '_' and '-'", value)
		case key == "tags" && !slices.Contains(list, ""):
			m.tags = append(m.tags, list...)
		case key == "needs" && !slices.Contains(list, ""):
			m.needs = append(m.needs, list...)
		case key == "only":
			for _, text := range list {
				rule, err := parseOnly(text)
				if err != nil || rule.pattern != "" {
					return fmt.Errorf("the marker has %q; write only=TYPE.FIELD", field)
				}
				m.only = append(m.only, rule)
			}
		default:
			return fmt.Errorf("the marker has %q; it takes readonly, approval, name=NAME, tags=A,B, needs=A,B and only=TYPE.FIELD", field)
		}
	}
	return nil
}

// resolveNeeds gives each tool its needs. One is the Go name of a function or method that is a
// tool here, or else a tool's name or ID, which may be registered elsewhere.
func (g *generator) resolveNeeds() error {
	for _, t := range g.tools {
		for _, need := range t.from.needs {
			i := slices.IndexFunc(g.tools, func(other *tool) bool {
				return other.from.owner() == t.from.owner() && other.from.function.Name() == need
			})
			if i < 0 {
				i = slices.IndexFunc(g.tools, func(other *tool) bool { return other.from.String() == need || other.Name == need })
			}
			switch {
			case i >= 0:
				t.Needs = append(t.Needs, g.tools[i].Name)
			case strings.Contains(need, "/") || portable.LegalName(need) && !token.IsExported(need):
				t.Needs = append(t.Needs, need)
			default:
				return fmt.Errorf("%s needs %s, which is not a tool in this file; mark it too, or give the ID of a tool, such as crm/find_customer", t.from, need)
			}
		}
	}
	return nil
}
