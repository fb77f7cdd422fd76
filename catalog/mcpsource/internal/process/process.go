// Package process starts a server that speaks JSON-RPC on its standard input and
// output, and stops it with all its descendants, also when the app is killed.
package process

import (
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
)

const (
	maxOutputBytes = 1 << 10
	// grace is how long each step of a polite shutdown may take.
	grace = 2 * time.Second
	// exitWait is how long a process that has hung up may take to end on a busy machine.
	exitWait = 10 * time.Second
)

// A Command says how to start a server.
type Command struct {
	Program string
	Args    []string
	// Env is added to a minimal environment.
	Env map[string]string
	Dir string
}

// A Process is a server that we started, with all that it starts in turn. It is
// safe for concurrent use.
type Process struct {
	stdin  io.WriteCloser
	stdout *os.File
	output tail // its standard error, and the lines of its output that are not MCP
	stop   func()

	exited chan struct{}
	exit   *os.ProcessState // set before exited is closed
}

// Start starts a server.
func Start(s Command) (_ *Process, err error) {
	cmd := exec.Command(lookPath(s), s.Args...)
	if errors.Is(cmd.Err, exec.ErrNotFound) && strings.Contains(s.Program, " ") {
		return nil, errors.New("command not found; it must be the program alone, with its arguments in args")
	}
	if s.Dir != "" {
		if _, err := os.Stat(s.Dir); err != nil { // Start would blame the command
			return nil, fmt.Errorf("working directory: %w", err)
		}
	}
	p := &Process{exited: make(chan struct{})}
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
func lookPath(s Command) string {
	if filepath.Base(s.Program) == s.Program {
		for _, dir := range filepath.SplitList(s.Env["PATH"]) {
			if path, err := exec.LookPath(filepath.Join(dir, s.Program)); err == nil && filepath.IsAbs(path) {
				return path
			}
		}
	}
	return s.Program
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

// Output returns the process's standard output.
func (p *Process) Output() io.ReadCloser { return p.stdout }

// Note adds a line of its standard output that is not JSON-RPC to [Process.LastOutput].
func (p *Process) Note(line string) { _, _ = io.WriteString(&p.output, line+"\n") }

// Input returns the process's standard input.
func (p *Process) Input() io.WriteCloser { return p.stdin }

// Close stops the process, and waits for it. It may be called more than once.
func (p *Process) Close() error {
	p.stop()
	return nil
}

func (p *Process) exitsWithin(d time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(d):
		return false
	}
}

// Exit says how a process that has hung up ended. It returns nil if it still runs.
func (p *Process) Exit() *os.ProcessState {
	if !p.exitsWithin(exitWait) {
		return nil
	}
	return p.exit
}

// LastOutput returns, on one line, the end of what the process wrote that was not JSON-RPC.
func (p *Process) LastOutput() string { return p.output.String() }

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
