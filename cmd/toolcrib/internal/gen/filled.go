package gen

import (
	"fmt"
	"go/types"
	"maps"
	"slices"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/secret"
)

// A function such as Create(user *User) error leaves its answer, the new ID, in its argument.

var (
	destinationName = lazy.Regexp(`^(dest|dst|out|into)$`)
	secretName      = lazy.Regexp(`(?i)password|hash|headers`)
)

// noteFilled notes whether a function leaves its answer in p. It fails if that answer cannot be had.
// hasAnswer says that the function has another one.
func (g *generator) noteFilled(p *parameter, hasAnswer bool) error {
	t, fields := p.Type(), slices.Collect(maps.Values(p.usage.fields))
	if !p.usage.filled && !slices.ContainsFunc(fields, func(field *usage) bool { return field.filled }) {
		return nil
	}
	isRead := p.usage.read || slices.ContainsFunc(fields, func(field *usage) bool { return !field.filled || field.tested || field.read })
	named := destinationName().MatchString(p.Name())
	isDestination := named && !isRead && (isPointer(t) || types.IsInterface(t))
	switch {
	case hasAnswer && isDestination:
		return fmt.Errorf("it leaves part of its answer in %s; write a function that returns it all", p.Name())
	case hasAnswer:
	case types.IsInterface(t) && (named || p.Name() == "v" || p.Name() == "result"):
		return fmt.Errorf("it leaves its answer in %s, whose type is not known; write a function that returns it", p.Name())
	case isPointer(t) && g.canSpell(t):
		p.filled = isDestination || !isNamedLike(requestName(), "", t) && !g.mayHoldSecret(t, map[types.Type]bool{})
		p.onlyFilled = isDestination
	}
	return nil
}

// mayHoldSecret reports whether t has a field, at any depth, in which a function may have put a key that it never meant to return.
func (g *generator) mayHoldSecret(t types.Type, seen map[types.Type]bool) bool {
	if t = leafOf(t); formOf(t) != formStruct || seen[t] {
		return false
	}
	seen[t] = true
	return slices.ContainsFunc(g.fields(t, site{}, nil, false), func(field property) bool {
		return secret.IsCredentialName(snakeCase(field.Name())) || secretName().MatchString(field.Name()) || g.mayHoldSecret(field.Type(), seen)
	})
}
