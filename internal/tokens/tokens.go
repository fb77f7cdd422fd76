// Package tokens estimates what tools cost in a request. No tokenizer is involved, and each provider counts differently.
package tokens

import "github.com/toolcrib/toolcrib/catalog"

// Estimate counts four bytes of a definition's JSON as a token.
func Estimate(d catalog.Definition) int {
	const frame = len(`{"name":"","description":"","parameters":}`)
	return (frame + len(d.Name) + len(d.Description) + len(d.Schema) + 3) / 4
}
