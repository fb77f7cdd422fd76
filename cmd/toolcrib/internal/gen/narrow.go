package gen

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A function such as Reboot(server *Server) asks for a whole server, and reads only its ID.
// This file finds the fields that are worth offering.

const (
	// largeStruct is the number of fields, with those inside them, from which a struct is too much to ask for without need.
	largeStruct = 30
	// manyRequired is the number of required fields from which a record is worth a warning, and
	// recordDepth is how deep in a parameter such records are looked for.
	manyRequired, recordDepth = 8, 3
)

// An onlyRule is the user's word that a field is among the only ones of its struct to offer.
type onlyRule struct {
	// pattern picks the functions that it is for. Empty means all.
	pattern, structName, field string
}

// parseOnly reads a rule such as "Server.ID" or "ServerClient.Power*:Server.ID".
func parseOnly(text string) (onlyRule, error) {
	var rule onlyRule
	field := strings.TrimSpace(text)
	if pattern, rest, scoped := strings.Cut(field, ":"); scoped {
		rule.pattern, field = pattern, rest
	}
	if rule.structName, rule.field, _ = strings.Cut(field, "."); !token.IsIdentifier(rule.structName) || !token.IsIdentifier(rule.field) {
		return rule, fmt.Errorf("%q does not name a field; write TYPE.FIELD, such as Server.ID", text)
	}
	return rule, nil
}

// narrow returns the properties of t that the user named. Without such a rule, it returns those that the
// function reads, if t is large or is a record that the package hands out. A request keeps all its fields.
func (g *generator) narrow(t types.Type, all []property) []property {
	name := nameOf(t)
	if name == nil {
		return all
	}
	var named, read []property
	for _, p := range all {
		for _, rule := range g.only {
			if rule.structName == name.Name() && rule.field == p.Name() {
				g.usedRules[rule], named = true, append(named, p)
			}
		}
		if !p.unread {
			read = append(read, p)
		}
	}
	named = slices.CompactFunc(named, func(a, b property) bool { return a.Var == b.Var })
	switch {
	case len(named) == 1:
		named[0].optional = false
		return named
	case len(named) > 1:
		return named
	case len(read) > 0 && len(read) < len(all) && !isNamedLike(requestName(), "", t) && (g.isRecord(name) || size(t, map[types.Type]bool{}) >= largeStruct):
		return read
	}
	return all
}

// noteWholeRecords notes the records in t, down to some depth, that have many required fields which a model may have to make up.
func (g *generator) noteWholeRecords(t types.Type, at site, depth int) {
	if t = leafOf(t); formOf(t) != formStruct || depth == 0 {
		return
	}
	name, offered, required := nameOf(t), g.properties(t, at), 0
	for _, p := range offered {
		if !p.optional {
			required++
		}
	}
	if name != nil && required >= manyRequired && g.isRecord(name) {
		g.wholeRecords[name.Name()] = true
		return
	}
	for _, p := range offered {
		g.noteWholeRecords(p.Type(), p.site(), depth-1)
	}
}

// isRecord reports whether a function or method of the type's package returns it.
func (g *generator) isRecord(name *types.TypeName) bool {
	if g.records[name.Pkg()] == nil {
		returned := map[*types.TypeName]bool{}
		for _, c := range candidates(name.Pkg()) {
			for result := range c.function.Signature().Results().Variables() {
				returned[nameOf(leafOf(result.Type()))] = true
			}
		}
		g.records[name.Pkg()] = returned
	}
	return g.records[name.Pkg()][name]
}

// size counts the exported fields of t and of the structs inside it.
func size(t types.Type, seen map[types.Type]bool) (fields int) {
	if t = leafOf(t); formOf(t) != formStruct || seen[t] {
		return 0
	}
	seen[t] = true
	for field := range t.Underlying().(*types.Struct).Fields() {
		if field.Exported() {
			fields += 1 + size(field.Type(), seen)
		}
	}
	return fields
}
