package scoring

import "github.com/toolcrib/toolcrib/catalog"

// Tokens estimates what a tool costs in a request. It counts four bytes of a definition's JSON as a token.
func Tokens(d catalog.Definition) int {
	const frame = len(`{"name":"","description":"","parameters":}`)
	return (frame + len(d.Name) + len(d.Description) + len(d.Schema) + 3) / 4
}
