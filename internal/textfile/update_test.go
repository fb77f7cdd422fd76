package textfile_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

func TestUpdateKeepsAChangeThatWasMadeMeanwhile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "notes.txt")
	testkit.Check(t, textfile.Update(path, 0o600, func(old []byte) ([]byte, error) {
		if len(old) == 0 {
			testkit.Check(t, os.WriteFile(path, []byte("theirs\n"), 0o600))
		}
		return append(old, "ours\n"...), nil
	}))
	testkit.Equal(t, string(testkit.Must(os.ReadFile(path))), "theirs\nours\n")
	testkit.Equal(t, len(testkit.Must(os.ReadDir(dir))), 1, "files in the folder")
}
