package serve

import (
	"bytes"
	"context"
	"crypto/rand"

	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/private"
)

// StoredToken returns the user's bearer token for HTTP, and the file that keeps it. The first call makes both.
func StoredToken(ctx context.Context) (token, path string, err error) {
	if path, err = private.Path("serve-token"); err != nil {
		return "", "", err
	}
	stored, err := private.Update(ctx, path, func(old []byte) ([]byte, error) {
		if len(bytes.TrimSpace(old)) > 0 {
			return old, nil
		}
		return []byte(rand.Text() + "\n"), nil
	})
	return string(bytes.TrimSpace(stored)), path, err
}
