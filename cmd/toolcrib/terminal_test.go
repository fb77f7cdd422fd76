//go:build unix

package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

const ctrlC, ctrlD, upArrow = "\x03", "\x04", "\x1b[A"

// A terminal is a run of the command on a pseudo-terminal.
type terminal struct {
	*shell
	cmd    *exec.Cmd
	tty    *os.File
	unread string
}

func (sh *shell) terminal(line string) *terminal {
	sh.Helper()
	cmd := sh.command(line)
	tty, err := pty.Start(cmd)
	sh.must(err)
	sh.Cleanup(func() { tty.Close() })
	return &terminal{shell: sh, cmd: cmd, tty: tty}
}

// answer waits for some text to appear, and then types.
func (t *terminal) answer(text, keys string) {
	t.Helper()
	for buf := make([]byte, 4096); !strings.Contains(t.unread, text); {
		n, err := t.tty.Read(buf)
		if t.unread += string(buf[:n]); err != nil {
			t.Fatalf("%q never appeared (%v) in:\n%s", text, err, t.unread)
		}
	}
	_, t.unread, _ = strings.Cut(t.unread, text)
	if keys != "" {
		_, err := t.tty.WriteString(keys)
		t.must(err)
	}
}

func (sh *shell) awaitFile(name string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if _, err := os.Stat(filepath.Join(sh.dir, name)); err == nil {
			return
		}
	}
	sh.Fatalf("%s never appeared", name)
}

// ends checks the exit code, and that the MCP server has gone too.
func (sh *shell) ends(cmd *exec.Cmd, code int) {
	sh.Helper()
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != code {
		sh.Errorf("ended with %v, want exit code %d", err, code)
	}
	pid, err := strconv.Atoi(sh.read("pid"))
	sh.must(err)
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		sh.Errorf("the server is still there: %v", err)
	}
}

func TestAtATerminalChatAsksBeforeEachCall(t *testing.T) {
	t.Parallel()
	sh, server := newShell(t), provider(t, useTool("write", "{\"text\":\n\"hi\u202e\u200b\"}"))
	term := sh.terminal(chatLine(server, "responses"))
	const question = `Run notes/write {"text":"hi\u202e\u200b"}? [y/N] `
	for _, refusal := range []string{"\n", "yesterday\n", ctrlC} {
		term.answer("> ", "write\n")
		term.answer(question, refusal)
	}
	term.answer("> ", "write\n")
	if term.answer(question, ""); sh.read("memo") != "" {
		t.Fatal("the tool ran without approval")
	}
	term.answer("", "y\n")
	term.answer("Result: written", "")
	term.answer("> ", ctrlD)
	sh.ends(term.cmd, 0)
}

func TestCtrlCCancelsTheTurnAndTheConversationGoesOn(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	server := provider(t, bindertest.Replies(
		bindertest.Use("request_tools", `{"operation":"notes__wait notes__read"}`), bindertest.Use("notes__wait", "{}"),
		bindertest.Use("notes__read", "{}"), bindertest.Say("Done."),
	))
	term := sh.terminal(chatLine(server, "anthropic"))
	term.answer("> ", "wait\n")
	sh.awaitFile("waiting")
	term.answer("", ctrlC)
	term.answer("[cancelled]", "")
	term.answer("> ", "read\n")
	term.answer("[call notes/read {} succeeded]", "")
	term.answer("> ", ctrlC)
	sh.ends(term.cmd, exitInterrupted)
}

func TestOnlyWhatIsTypedAfterTheQuestionAnswersIt(t *testing.T) {
	t.Parallel()
	for _, ahead := range []string{"yes\n", "y"} {
		sh, server := newShell(t), provider(t, useTool("write", `{"text":"hi"}`))
		term := sh.terminal(chatLine(server, "chat"))
		term.answer("> ", "write\n"+ahead)
		term.answer("[y/N] ", "\n")
		term.answer("refused]", "")
		term.answer("> "+strings.TrimSpace(ahead), "") // What was typed ahead is the next message.
		if sh.read("memo") != "" {
			t.Errorf("%q, typed before the question, approved the call", ahead)
		}
		sh.must(term.cmd.Process.Kill())
		_ = term.cmd.Wait() // It reports the kill.
	}
}

func TestExitAtAQuestionRefusesTheCallAndLeaves(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	term := sh.terminal(chatLine(provider(t, useTool("write", `{"text":"hi"}`)), "chat"))
	term.answer("> ", "write\nyes\n")
	term.answer("[y/N] ", "/exit\n")
	if sh.ends(term.cmd, 0); sh.read("memo") != "" {
		t.Error("the tool ran")
	}
}

func TestALongPastedLineArrivesWhole(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("naïve\t日本 ", 3000) + "end"
	sh, server := newShell(t), provider(t, bindertest.Replies(bindertest.Say("First."), bindertest.Say("Second.")))
	term := sh.terminal(chatLine(server, "chat"))
	term.answer("> ", "")
	go func() { _, _ = term.tty.WriteString("hellp\x7fo\n" + long + "\n") }() // The echo has to be read meanwhile.
	term.answer("Second.", "")
	term.answer("> ", ctrlD)
	sh.ends(term.cmd, 0)
	if got := recount(server.Exchanges()[1].Prompt).Text; got != "hello+"+long {
		t.Errorf("the model read %d bytes, want %d", len(got), len("hello+"+long))
	}
}

func TestAMessageThatCtrlCTakesBackIsReportedAndCanBeRecalled(t *testing.T) {
	t.Parallel()
	asked, release := make(chan struct{}), make(chan struct{})
	var slow atomic.Bool
	slow.Store(true)
	sh, server := newShell(t), provider(t, func(p bindertest.Prompt) bindertest.Reply {
		if slow.Swap(false) {
			close(asked)
			<-release
		}
		return bindertest.Say("Heard: " + recount(p).Text + ".")
	})
	term := sh.terminal(chatLine(server, "chat"))
	term.answer("> ", "order 4711\n")
	<-asked
	term.answer("", ctrlC)
	term.answer("not in the conversation", "")
	close(release)
	term.answer("> ", upArrow+" again\n")
	term.answer("Heard: order 4711 again.", "")
	term.answer("> ", ctrlD)
	sh.ends(term.cmd, 0)
}

func TestTwoChatsCannotSaveToOneFile(t *testing.T) {
	t.Parallel()
	sh, server := newShell(t), provider(t, recount)
	chat := chatLine(server, "chat")
	sh.run(0, chat+" --save talk.json one")
	sh.must(os.Symlink("talk.json", filepath.Join(sh.dir, "link.json")))
	term := sh.terminal(chat + " --resume talk.json")
	term.answer("> ", "")
	_, log := sh.run(1, chat+" --resume link.json lost")
	testkit.Contains(t, log, "link.json is in use by another toolcrib command")
	term.answer("", "two\n")
	term.answer("one+two", "")
	term.answer("> ", ctrlD)
	sh.ends(term.cmd, 0)
	if out, _ := sh.run(0, chat+" --resume talk.json three"); out != "one+two+three\n" {
		t.Errorf("got %q", out)
	}
}

func TestASignalStopsTheServersAndLeavesAConversationToResume(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		sh := newShell(t)
		cmd := sh.command(chatLine(provider(t, useTool("wait", "{}")), "chat") + " --save talk.json wait")
		sh.must(cmd.Start())
		sh.awaitFile("waiting")
		sh.must(cmd.Process.Signal(signal))
		sh.ends(cmd, exitInterrupted)
		if out, _ := sh.run(0, chatLine(provider(t, recount), "chat")+" --resume talk.json again"); out != "wait+again\n" {
			t.Errorf("after %v, the resumed answer is %q", signal, out)
		}
	}
}

func TestAClosedPipeStopsTheServers(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	r, w, err := os.Pipe()
	sh.must(errors.Join(err, r.Close()))
	defer w.Close()
	cmd := sh.command(chatLine(provider(t, recount), "chat") + " hi")
	cmd.Stdout = w
	sh.must(cmd.Start())
	sh.ends(cmd, exitFailure)
}
