package catalog

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// chosenName matches the wire names that at least one provider takes.
var chosenName = lazy.Regexp(`^[A-Za-z0-9_.:/-]{1,128}$`)

// wireName applies the rule in the package comment.
func wireName(r registration) (string, error) {
	source, name, imported := r.source, r.tool.Name, r.imported
	wire := name
	switch {
	case strings.TrimSpace(name) == "":
		return "", errors.New("no name")
	case len(source)+len(name) > maxNameBytes:
		return "", fmt.Errorf("source and name are longer than the limit of %d bytes", maxNameBytes)
	case !utf8.ValidString(source) || !utf8.ValidString(name):
		return "", errors.New("source and name must be UTF-8")
	case r.wireName != nil:
		if wire = *r.wireName; !chosenName().MatchString(wire) {
			return "", errors.New(`a wire name must be 1 to 128 letters, digits or characters of "_-.:/"`)
		}
	case imported:
		wire = importedName(source, name)
	case !portable.LegalName(name):
		return "", errors.New("a name must be 1 to 64 letters, digits, '_' or '-', and start with a letter or '_'; Import maps other names")
	}
	if id := toolID(source, name); imported && strings.HasPrefix(id, portable.OwnSource+"/") {
		return "", fmt.Errorf("the source %q is reserved", portable.OwnSource)
	}
	if ours := source == portable.OwnSource && !imported; portable.ReservedName(wire) && !ours {
		return "", fmt.Errorf("the name %q is reserved", wire)
	}
	return wire, nil
}

func importedName(source, name string) string {
	join := func(source, name string) string {
		if source == "" {
			return name
		}
		return source + "__" + name
	}
	if wire := join(source, name); portable.LegalName(wire) {
		return wire
	}
	sum := sha256.Sum256([]byte(toolID(source, name)))
	suffix := fmt.Sprintf("_%x", sum[:3])
	room := portable.MaxNameLen - len(suffix) - 1 // one is kept for a leading '_'

	const minSource = 12
	source, name = portable.ScrubName(source), portable.ScrubName(name)
	source = source[:min(len(source), max(minSource, room-len("__")-len(name)))]
	wire := join(source, name)
	wire = wire[:min(len(wire), room)] + suffix
	if !portable.LegalName(wire) {
		wire = "_" + wire
	}
	return wire
}
