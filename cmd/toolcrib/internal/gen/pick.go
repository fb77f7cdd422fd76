package gen

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/portable"
)

const marker = "//toolcrib:tool"

// A candidate is a function or method that may become a tool.
type candidate struct {
	function *types.Func
	receiver *types.TypeName // nil for a function
	// swept says that only --all picked it.
	swept bool
	marks
}

// marks are what the user has said about a candidate.
type marks struct {
	marked             bool
	name               string
	tags               []string
	readOnly, approval bool
}

func (c *candidate) String() string {
	if c.receiver == nil {
		return c.function.Name()
	}
	return c.receiver.Name() + "." + c.function.Name()
}

// toolName returns the name that the user gave, or else one such as store_get_order.
// It never depends on the other tools, so adding a method renames nothing.
func (c *candidate) toolName() string {
	if c.name != "" || c.receiver == nil {
		return cmp.Or(c.name, snakeCase(c.function.Name()))
	}
	owner := strings.TrimSuffix(strings.TrimSuffix(c.receiver.Name(), "Service"), "Client")
	return snakeCase(owner + "_" + c.function.Name())
}

// pick returns what the request exposes, in a fixed order.
func pick(s *source, request Request) ([]*candidate, error) {
	all := candidates(s.Types)
	if err := readMarkers(s, all); err != nil {
		return nil, err
	}
	var picked []*candidate
	for _, c := range all {
		named := slices.Contains(request.Names, c.String())
		inScope := len(request.Names) == 0 || c.receiver != nil && slices.Contains(request.Names, c.receiver.Name())
		exported := c.function.Exported() && (c.receiver == nil || c.receiver.Exported() || len(request.Names) > 0)
		// A marked method is not exposed again for each type that embeds its own, unless that type is named.
		if len(request.Names) == 0 && c.marked && c.receiver != nil && !declares(c.receiver, c.function) {
			continue
		}
		if named || inScope && (c.marked || request.All && exported) {
			c.swept = !named && !c.marked
			picked = append(picked, c)
		}
	}
	for _, name := range request.Names {
		if err := checkName(s, name, picked); err != nil {
			return nil, err
		}
	}
	readOnly, err := matching(picked, "--readonly", request.ReadOnly)
	if err != nil {
		return nil, err
	}
	skip, err := matching(picked, "--skip", request.Skip)
	if err != nil {
		return nil, err
	}
	for _, c := range picked {
		c.readOnly = c.readOnly || readOnly[c]
		c.approval = c.approval || !c.readOnly && (request.All || !c.marked)
	}
	return slices.DeleteFunc(picked, func(c *candidate) bool { return skip[c] }), nil
}

// candidates lists a package's functions, and the methods of its types, by name.
func candidates(pkg *types.Package) []*candidate {
	var all []*candidate
	for _, name := range pkg.Scope().Names() {
		switch object := pkg.Scope().Lookup(name).(type) {
		case *types.Func:
			all = append(all, &candidate{function: object})
		case *types.TypeName:
			if named, ok := types.Unalias(object.Type()).(*types.Named); !ok || object.IsAlias() && named.Obj().Pkg() == pkg {
				continue // it has no methods, or they come under the type's own name
			}
			for method := range types.NewMethodSet(receiverType(object)).Methods() {
				all = append(all, &candidate{function: method.Obj().(*types.Func), receiver: object})
			}
		}
	}
	return all
}

// receiverType returns the type through which all of a type's methods can be called.
func receiverType(name *types.TypeName) types.Type {
	value, pointer := name.Type(), types.NewPointer(name.Type())
	if _, isStruct := value.Underlying().(*types.Struct); isStruct || types.NewMethodSet(pointer).Len() > types.NewMethodSet(value).Len() {
		return pointer
	}
	return value
}

func checkName(s *source, name string, picked []*candidate) error {
	if slices.ContainsFunc(picked, func(c *candidate) bool { return c.String() == name || c.receiver != nil && c.receiver.Name() == name }) {
		return nil
	}
	if _, isType := s.Types.Scope().Lookup(name).(*types.TypeName); isType {
		return fmt.Errorf("%s has no method to expose; mark one with %s, or pass --all for every exported one", name, marker)
	}
	return fmt.Errorf("%s has no type, function or method %s", s.PkgPath, name)
}

// matching returns the candidates that one of the patterns matches. A pattern that matches none is a mistake.
func matching(all []*candidate, flag string, patterns []string) (map[*candidate]bool, error) {
	matched := map[*candidate]bool{}
	for _, pattern := range patterns {
		found := false
		for _, c := range all {
			name := c.function.Name()
			if strings.Contains(pattern, ".") {
				name = c.String()
			}
			if ok, err := path.Match(strings.TrimSpace(pattern), name); err != nil {
				return nil, fmt.Errorf("%s %s: %w", flag, pattern, err)
			} else if ok {
				matched[c], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("%s %s matches no function or method that is exposed", flag, pattern)
		}
	}
	return matched, nil
}

// looksLikeMarker also matches a marker with a slip in it, which must not pass for a plain comment.
var looksLikeMarker = regexp.MustCompile(`(?i)^//\s*toolcrib:\s?\w+`)

// readMarkers gives each candidate its marks. It refuses a marker that marks nothing.
func readMarkers(s *source, all []*candidate) error {
	used := map[*ast.Comment]bool{}
	for _, c := range all {
		for _, line := range cmp.Or(s.doc(c.function), new(ast.CommentGroup)).List {
			if !looksLikeMarker.MatchString(line.Text) {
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

// declares reports whether a method is the type's own, and not one from an embedded field or interface.
func declares(receiver *types.TypeName, method *types.Func) bool {
	owner := method.Origin().Signature().Recv().Type()
	if pointer, ok := owner.(*types.Pointer); ok {
		owner = pointer.Elem()
	}
	named, ok := types.Unalias(owner).(*types.Named)
	return ok && named.Origin() == types.Unalias(receiver.Type())
}

// parse reads a line such as "//toolcrib:tool readonly name=find_order tags=orders,billing".
func (m *marks) parse(line string) error {
	fields := strings.Fields(line)
	if fields[0] != marker {
		return fmt.Errorf("write the marker as %s, without a space", marker)
	}
	m.marked = true
	for _, field := range fields[1:] {
		switch key, value, _ := strings.Cut(field, "="); {
		case field == "readonly":
			m.readOnly = true
		case field == "approval":
			m.approval = true
		case key == "name" && portable.LegalName(value) && !portable.ReservedName(value):
			m.name = value
		case key == "name":
			return fmt.Errorf("the name %q is reserved, or is not 1 to 64 letters, digits, '_' and '-'", value)
		case key == "tags" && !slices.Contains(strings.Split(value, ","), ""):
			m.tags = append(m.tags, strings.Split(value, ",")...)
		default:
			return fmt.Errorf("the marker has %q; it takes readonly, approval, name=NAME and tags=A,B", field)
		}
	}
	return nil
}
