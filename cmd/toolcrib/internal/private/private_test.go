package private_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/private"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func TestUpdatesTakeTurns(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "count")
	var updates sync.WaitGroup
	for range 4 {
		updates.Go(func() {
			if _, err := private.Update(t.Context(), path, func(old []byte) ([]byte, error) { return append(old, 'x'), nil }); err != nil {
				t.Error(err)
			}
		})
	}
	updates.Wait()
	data, err := private.Read(path)
	testkit.Check(t, err)
	testkit.Contains(t, string(data), "xxxx")
}

func TestAFileThatOthersCanReadIsRefusedUntilItIsReplaced(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no modes")
	}
	path := filepath.Join(t.TempDir(), "token")
	testkit.Check(t, private.Write(path, []byte("old")))
	testkit.Check(t, os.Chmod(path, 0o640))
	_, err := private.Read(path)
	testkit.Contains(t, fmt.Sprint(err), "open to other users")

	testkit.Check(t, private.Write(path, []byte("new")))
	data, err := private.Read(path)
	testkit.Check(t, err)
	testkit.Contains(t, string(data), "new")
}
