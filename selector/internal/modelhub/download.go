package modelhub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/retry"
)

// download puts one file in dir, whole or not at all. The caller holds the folder's lock.
func (m Model) download(ctx context.Context, dir string, file File, progress func(done int64)) error {
	endpoint, err := url.Parse(cmp.Or(strings.TrimSpace(os.Getenv("HF_ENDPOINT")), "https://huggingface.co"))
	if err != nil || endpoint.Host == "" {
		return errors.New("HF_ENDPOINT is not a URL such as https://huggingface.co")
	}
	source := endpoint.JoinPath(m.Repository, "resolve", m.Commit, file.Name)

	// A slow line may take as long as it needs, but a silent one may not.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	patience := patience()
	watchdog := time.AfterFunc(patience, func() { cancel(fmt.Errorf("nothing arrived for %v", patience)) })
	defer watchdog.Stop()

	err = save(ctx, source, dir, file, func(done int64) {
		watchdog.Reset(patience)
		progress(done)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", source.Redacted(), cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

// patience is how long the hub may be silent. The hub's own client reads the same variable.
func patience() time.Duration {
	if seconds, err := strconv.ParseInt(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT"), 10, 32); err == nil && seconds > 0 {
		return time.Duration(seconds) * time.Second
	}
	return 30 * time.Second
}

func save(ctx context.Context, source *url.URL, dir string, file File, progress func(done int64)) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, source.String(), nil)
	if err != nil {
		return err
	}
	resp, err := retry.New(nil, 0).Do(req)
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err // the caller names the URL
	}
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return errors.New(resp.Status)
	}

	if err := os.MkdirAll(filepath.Dir(file.path(dir)), 0o755); err != nil {
		return err
	}
	// The name is always the same, so that what a killed process left is overwritten and never piles up.
	partial, err := os.Create(filepath.Join(dir, "download.partial"))
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	err = file.copyChecked(&reportingFile{file: partial, progress: progress}, resp.Body)
	if err := errors.Join(err, partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), file.path(dir))
}

// reportingFile tells progress how much has been written.
type reportingFile struct {
	file     *os.File
	written  int64
	progress func(done int64)
}

func (r *reportingFile) Write(data []byte) (int, error) {
	n, err := r.file.Write(data)
	r.written += int64(n)
	r.progress(r.written)
	return n, err
}
