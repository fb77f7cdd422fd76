package modelhub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// maxSetbacks is how many transfers in a row may break off without getting any further.
const maxSetbacks = 3

// errBrokenOff marks a transfer that began, and can be taken up again.
var errBrokenOff = errors.New("the transfer broke off")

// A download is one file on its way from the hub. Its bytes gather in a partial file, which outlives a
// failure or a killed process, so that the next transfer asks only for the rest.
type download struct {
	File
	source   *url.URL
	partial  *os.File
	have     int64 // how many bytes partial holds
	progress func(done int64)
}

// download puts one file in dir, whole or not at all. The caller holds the folder's lock.
func (m Model) download(ctx context.Context, dir string, file File, progress func(done int64)) error {
	hub, err := endpoint()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file.path(dir)), 0o755); err != nil {
		return err
	}
	partial, err := os.OpenFile(file.path(dir)+".partial", os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	d := &download{File: file, source: hub.JoinPath(m.Repository, "resolve", m.Commit, file.Name), partial: partial, progress: progress}
	if d.have, err = partial.Seek(0, io.SeekEnd); err == nil {
		err = d.complete(ctx)
	}
	if err := errors.Join(err, partial.Close()); err != nil {
		if d.have == 0 {
			_ = os.Remove(partial.Name()) // An empty one would do no harm.
		}
		shown := &url.URL{Scheme: hub.Scheme, Host: hub.Host, Path: d.source.Path} // A mirror's user or query may be a key.
		return fmt.Errorf("%s: %w", shown, err)
	}
	return os.Rename(partial.Name(), file.path(dir))
}

// complete fills the partial file and checks it. If the check fails, the file is emptied.
func (d *download) complete(ctx context.Context) error {
	resumed := d.have > 0
	for furthest, setbacks := d.have, 0; d.have < d.Size; {
		err := d.transfer(ctx)
		if err == nil {
			break
		}
		if setbacks++; d.have > furthest {
			furthest, setbacks = d.have, 0
		}
		if !errors.Is(err, errBrokenOff) || setbacks == maxSetbacks || ctx.Err() != nil {
			return err
		}
	}
	damage := d.verify(io.NewSectionReader(d.partial, 0, d.have))
	if damage == nil {
		return nil
	}
	if err := d.startOver(); err != nil || !resumed {
		return errors.Join(damage, err)
	}
	return d.complete(ctx) // The damage may be in what an earlier process left.
}

// transfer asks for the bytes that are missing, and appends what arrives.
func (d *download) transfer(ctx context.Context) error {
	c := newClient(ctx)
	defer c.close()
	resp, err := c.get(d.source, d.have)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if !strings.HasPrefix(resp.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", d.have)) || resp.StatusCode != http.StatusPartialContent {
		if err := d.startOver(); err != nil { // This server sends only whole files.
			return err
		}
	}
	buffer := make([]byte, 64<<10)
	for d.have <= d.Size { // One byte too many is enough to fail the check.
		n, readErr := resp.Body.Read(buffer[:min(int64(len(buffer)), d.Size+1-d.have)])
		if _, err := d.partial.WriteAt(buffer[:n], d.have); err != nil {
			return err
		}
		if d.have += int64(n); n > 0 {
			c.heard()
			d.progress(d.have)
		}
		if errors.Is(readErr, io.EOF) {
			break
		} else if readErr != nil {
			return fmt.Errorf("%w: %w", errBrokenOff, c.explain(readErr))
		}
	}
	return nil
}

func (d *download) startOver() error {
	d.have = 0
	return d.partial.Truncate(0)
}
