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
	secretName      = lazy.Regexp(`(?i)password|hash`)
)

// noteFilled notes whether a function that returns no answer leaves one in p. It fails if that answer cannot be had.
func (g *generator) noteFilled(p *parameter) error {
	t, fields := p.Type(), slices.Collect(maps.Values(p.usage.fields))
	if !p.usage.filled && !slices.ContainsFunc(fields, func(field *usage) bool { return field.filled }) || isNamedLike(requestName(), "", t) {
		return nil
	}
	isRead := p.usage.stored || slices.ContainsFunc(fields, func(field *usage) bool { return !field.filled || field.tested })
	isDestination := destinationName().MatchString(p.Name()) && !isRead
	if types.IsInterface(t) && (isDestination || p.Name() == "v" || p.Name() == "result") {
		return fmt.Errorf("it leaves its answer in %s, whose type is not known; write a function that returns it", p.Name())
	}
	p.filled = isPointer(t) && g.canSpell(t) && (isDestination || !g.mayHoldSecret(pointee(t)))
	p.onlyFilled = p.filled && isDestination
	return nil
}

// mayHoldSecret reports whether a struct has a field in which a function may have put a key that it never meant to return.
func (g *generator) mayHoldSecret(t types.Type) bool {
	return formOf(t) == formStruct && slices.ContainsFunc(g.fields(t, site{}, nil, false), func(field property) bool {
		return secret.IsCredentialName(snakeCase(field.Name())) || secretName().MatchString(field.Name())
	})
}
