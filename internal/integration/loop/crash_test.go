package loop_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testagent"
)

const (
	crashDirVar   = "TOOLCRIB_TEST_CRASH_DIR"
	crashPointVar = "TOOLCRIB_TEST_CRASH_POINT"
)

// TestEveryResumeAfterAKillIsValid runs conversations in child processes that
// are killed at a random point, again and again until each conversation ends.
func TestEveryResumeAfterAKillIsValid(t *testing.T) {
	if dir := os.Getenv(crashDirVar); dir != "" {
		resumeUntilKilled(t, dir)
		return
	}
	rng := rand.New(rand.NewPCG(7, 7))
	unknown := 0
	for kills := 0; kills < 200; {
		dir := t.TempDir()
		for ; ; kills++ {
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
			child.Env = append(os.Environ(), crashDirVar+"="+dir, crashPointVar+"="+strconv.Itoa(1+rng.IntN(20)), "TMPDIR="+dir, "GORACE=atexit_sleep_ms=0", "TOOLCRIB_SHARED=")
			out, err := child.CombinedOutput()
			if err == nil {
				break
			} else if string(out) != "killed" {
				t.Fatalf("%v\n%s", err, out)
			}
		}
		unknown += checkEffects(t, dir)
	}
	if unknown == 0 {
		t.Error("no kill fell inside a call")
	}
}

// checkEffects compares what the tools did with what the model was told, and counts the unknown outcomes.
func checkEffects(t *testing.T, dir string) (unknown int) {
	r := &testagent.Agent{T: t, Conv: loadFile(t, dir)}
	log, err := os.ReadFile(filepath.Join(dir, "effects"))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		t.Fatal(err)
	}
	told, seen := strings.Join(r.Results(), "\n"), map[string]bool{}
	for effect := range strings.FieldsSeq(string(log)) {
		if seen[effect] {
			t.Errorf("%s ran twice", effect)
		}
		seen[effect] = true
	}
	for _, result := range r.Results() {
		if effect, ok := strings.CutPrefix(result, "did "); ok && !seen[effect] {
			t.Errorf("the model was told of %s, which never ran", effect)
		}
	}
	if unknown = strings.Count(told, "Outcome unknown"); len(seen) > strings.Count(told, "did ")+unknown {
		t.Errorf("the model was not told of all of %v:\n%s", seen, told)
	}
	messages := r.Conv.Messages()
	testkit.Equal(t, messages[len(messages)-1].Text(), "done")
	return unknown
}

func loadFile(t *testing.T, dir string) (conv binder.Conversation) {
	data, err := os.ReadFile(filepath.Join(dir, "conversation"))
	if err == nil {
		err = json.Unmarshal(data, &conv)
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		t.Fatal(err)
	}
	return conv
}

func resumeUntilKilled(t *testing.T, dir string) {
	fatal, _ := strconv.Atoi(os.Getenv(crashPointVar))
	var passed atomic.Int64
	point := func() {
		if passed.Add(1) == int64(fatal) {
			fmt.Print("killed")
			self, _ := os.FindProcess(os.Getpid())
			_ = self.Kill()
			select {}
		}
	}
	effect := func(name string) catalog.Tool {
		return catalog.Func(name, "", func(_ context.Context, in struct{ Step int }) (string, error) {
			point()
			f, err := os.OpenFile(filepath.Join(dir, "effects"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
			if err != nil {
				return "", err
			}
			defer point()
			_, err = fmt.Fprintf(f, "%s%d\n", name, in.Step)
			return fmt.Sprintf("did %s%d", name, in.Step), errors.Join(err, f.Close())
		})
	}
	r := newRig(t)
	look, peek := effect("look"), effect("peek")
	look.ReadOnly, peek.ReadOnly = true, true
	r.Stock(look, peek, effect("write"), effect("pay").WithApproval())

	// The strict provider refuses any history that a crash has left invalid.
	server := bindertest.NewServer(func(p bindertest.Prompt) bindertest.Reply {
		point()
		switch step := len(p.Messages) / 2; {
		case len(p.Tools) == 1:
			return thinking(load("look", "peek", "write", "pay"))
		case step < 5:
			reply := thinking(useAll("write", "look", "peek", "pay"))
			for i := range reply.Calls {
				reply.Calls[i].Arguments = fmt.Sprintf(`{"Step":%d}`, step)
			}
			return reply
		}
		return say("done")
	}, nil)
	defer server.Close()
	r.Model, r.Approve, r.Conv = positional(server), binder.Pause, loadFile(t, dir)
	r.OnEvent = func(context.Context, binder.Event) { point() }
	r.Checkpoint = func(_ context.Context, s binder.Snapshot) error {
		path := filepath.Join(dir, "conversation")
		err := os.WriteFile(path+".new", s.JSON, 0o600)
		point()
		defer point()
		return errors.Join(err, os.Rename(path+".new", path))
	}

	err := r.Resume()
	if r.Conv.Revision() == 0 {
		err = r.Try("go")
	}
	for errors.Is(err, binder.ErrPaused) {
		err = r.Resume(binder.Decision{CallID: r.Conv.Pending()[0].CallID, Approve: true})
	}
	testkit.Equal(t, err, nil)
}
