package mcpsource

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

const maxOutputBytes = 1 << 10

// A process is a server that we started, with all that it starts in turn.
type process struct {
	stdin  io.WriteCloser
	stdout *os.File
	output tail // its standard error, and the lines of its output that are not MCP
	stop   func()

	exited chan struct{}
	exit   *os.ProcessState // set before exited is closed

	lines  *bufio.Scanner
	unread []byte // the rest of the line that Read is passing on
}

func startProcess(s *Server) (_ *process, err error) {
	cmd := exec.Command(lookPath(s), s.Args...)
	if errors.Is(cmd.Err, exec.ErrNotFound) && strings.Contains(s.Command, " ") {
		return nil, errors.New("command not found; it must be the program alone, with its arguments in args")
	}
	if s.Dir != "" {
		if _, err := os.Stat(s.Dir); err != nil { // Start would blame the command
			return nil, fmt.Errorf("working directory: %w", err)
		}
	}
	p := &process{exited: make(chan struct{})}
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = s.Dir, environment(s.Env), &p.output, grace
	// The pipe is our own, since Wait would close one of cmd's with replies unread.
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childOut.Close()
	cmd.Stdout, p.stdout = childOut, stdout
	var family *family
	if p.stdin, err = cmd.StdinPipe(); err == nil {
		family, err = startFamily(cmd)
	}
	if err != nil {
		stdout.Close()
		return nil, err
	}
	p.lines = bufio.NewScanner(stdout)
	p.lines.Buffer(make([]byte, 64<<10), maxMessageBytes)

	kill := sync.OnceFunc(family.kill)
	go func() {
		_ = cmd.Wait()
		kill() // whatever it left running
		p.exit = cmd.ProcessState
		close(p.exited)
	}()
	p.stop = sync.OnceFunc(func() {
		p.stdin.Close()
		if !p.exitsWithin(grace) {
			family.terminate()
			if !p.exitsWithin(grace) {
				kill()
				_ = cmd.Process.Kill() // in case it has left its group
			}
		}
		<-p.exited
		stdout.Close()
	})
	return p, nil
}

// lookPath finds the command on the server's own PATH, if it has one.
func lookPath(s *Server) string {
	if filepath.Base(s.Command) == s.Command {
		for _, dir := range filepath.SplitList(s.Env["PATH"]) {
			if path, err := exec.LookPath(filepath.Join(dir, s.Command)); err == nil && filepath.IsAbs(path) {
				return path
			}
		}
	}
	return s.Command
}

func environment(own map[string]string) []string {
	env := []string{} // with nil, the process would get all of our variables
	for name := range strings.FieldsSeq(inheritedVariables) {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		env = append(env, name+"="+own[name])
	}
	return env
}

func (p *process) transport() mcp.Transport {
	return &mcp.IOTransport{Reader: p, Writer: p.stdin, MaxLineLength: -1} // Read has the limit
}

// Read passes on the lines that are JSON-RPC. Many servers also print banners
// and logs, at which the SDK would hang up.
func (p *process) Read(buf []byte) (int, error) {
	for len(p.unread) == 0 {
		if !p.lines.Scan() {
			if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
				return 0, errTooLarge
			}
			return 0, cmp.Or(p.lines.Err(), io.EOF)
		}
		line := append(bytes.TrimSpace(p.lines.Bytes()), '\n')
		if line[0] == '{' && gjson.GetBytes(line, "jsonrpc").Exists() {
			p.unread = line
		} else {
			_, _ = p.output.Write(line)
		}
	}
	n := copy(buf, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

// Close stops the process.
func (p *process) Close() error {
	p.stop()
	return nil
}

func (p *process) exitsWithin(d time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(d):
		return false
	}
}

// explain replaces a bare "EOF" with how the process ended, and adds what it said last.
func (p *process) explain(err error) error {
	hungUp := errors.Is(err, io.EOF) || errors.Is(err, mcp.ErrConnectionClosed) || errors.As(err, new(*os.PathError))
	if hungUp && !strings.Contains(err.Error(), errTooLarge.Error()) && p.exitsWithin(grace) {
		err = fmt.Errorf("the process ended (%v)", p.exit)
	}
	if output := p.output.String(); output != "" {
		return fmt.Errorf("%w; its last output: %s", err, output)
	}
	return err
}

// A tail keeps the end of what is written to it. It is safe for concurrent use.
type tail struct {
	mu  sync.Mutex
	buf []byte
	cut bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cut = t.cut || len(t.buf)+len(p) > maxOutputBytes
	t.buf = append(t.buf, p[max(0, len(p)-maxOutputBytes):]...)
	t.buf = slices.Delete(t.buf, 0, max(0, len(t.buf)-maxOutputBytes))
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	words := strings.Fields(string(t.buf))
	if t.cut && len(words) > 0 {
		words[0] = "…" // the end of a secret would not be recognised
	}
	return strings.Join(words, " ")
}
