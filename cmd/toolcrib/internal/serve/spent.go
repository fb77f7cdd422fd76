package serve

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// spentMargin is how long past its expiry a used approval stays on record, for replicas whose clocks differ.
const spentMargin = time.Hour

// A SpentFolder has an empty file for each approval that has been used, named "spent-EXPIRY-ID".
type SpentFolder string

// Spend records that an approval has been used, as mcpserve.Replicas asks.
func (dir SpentFolder) Spend(_ context.Context, id string, expires time.Time) (first bool, err error) {
	dir.sweep()
	file, err := os.OpenFile(filepath.Join(string(dir), fmt.Sprintf("spent-%d-%s", expires.Unix(), id)), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, file.Close()
}

// sweep removes the records that are no longer needed. What it fails to remove is tried again next time.
func (dir SpentFolder) sweep() {
	files, _ := os.ReadDir(string(dir))
	for _, file := range files {
		var expiry int64
		if _, err := fmt.Sscanf(file.Name(), "spent-%d-", &expiry); err == nil && time.Since(time.Unix(expiry, 0)) > spentMargin {
			_ = os.Remove(filepath.Join(string(dir), file.Name()))
		}
	}
}
