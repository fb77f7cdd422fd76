package filestore_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/binder/filestore"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func loopOn(path string) binder.Loop {
	model := bindertest.NewModel(func(bindertest.Prompt) bindertest.Reply { return bindertest.Say("né") })
	return binder.Loop{Model: model, Store: filestore.New(path)}
}

func load(t testing.TB, path string) (conv binder.Conversation) {
	t.Helper()
	testkit.Check(t, conv.Load(t.Context(), filestore.New(path)))
	return conv
}

// chat loads the conversation, sends each text, and returns the file.
func chat(t testing.TB, path string, texts ...string) []byte {
	t.Helper()
	conv, loop := load(t, path), loopOn(path)
	for _, text := range texts {
		_, err := loop.Run(t.Context(), &conv, text)
		testkit.Check(t, err)
	}
	data, err := os.ReadFile(path)
	testkit.Check(t, err)
	return data
}

func wantQuestions(t *testing.T, path string, want ...string) {
	t.Helper()
	var got []string
	for _, m := range load(t, path).Messages() {
		if m.Role == binder.RoleUser {
			got = append(got, m.Text())
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func TestACrashAtAnyByteOfAnAppendLosesOnlyThatRecord(t *testing.T) {
	path := filepath.Join(t.TempDir(), "chat")
	before, after := chat(t, path, "one", "two"), chat(t, path, "three")
	if !bytes.HasPrefix(after, before) {
		t.Fatal("the file was not appended to")
	}
	for n := len(before); n < len(after)-1; n++ {
		testkit.Check(t, os.WriteFile(path, after[:n], 0o600))
		wantQuestions(t, path, "one", "two")
	}
	chat(t, path, "four")
	wantQuestions(t, path, "one", "two", "four")

	holed := slices.Clone(after)
	clear(holed[len(before):][:40])
	testkit.Check(t, os.WriteFile(path, holed, 0o600))
	chat(t, path, "five")
	wantQuestions(t, path, "one", "two", "five")
}

func TestAFileThatAnotherProgramSavedGoesOn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "chat")
	journal := chat(t, path, "one", "two")
	whole, err := json.Marshal(load(t, path))
	testkit.Check(t, err)
	indented, err := json.MarshalIndent(load(t, path), "", "  ")
	testkit.Check(t, err)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(journal)
	testkit.Check(t, err)
	for _, data := range [][]byte{
		whole, indented, utf16, bytes.TrimSpace(journal), slices.Concat([]byte("\uFEFF"), journal),
		bytes.ReplaceAll(journal, []byte("\n"), []byte("\r\n")), slices.Concat(journal, []byte("\n\n")),
	} {
		testkit.Check(t, os.WriteFile(path, data, 0o600))
		chat(t, path, "three", "four")
		wantQuestions(t, path, "one", "two", "three", "four")
	}
}

func TestAVersion1FileIsAStore(t *testing.T) {
	path := filepath.Join(t.TempDir(), "chat")
	v1, err := os.ReadFile("../testdata/conversation.v1.json")
	testkit.Check(t, err)
	testkit.Check(t, os.WriteFile(path, v1, 0o600))
	chat(t, path, "more")
	wantQuestions(t, path, "Get ready.", "Go.", "more")
}

func TestADamagedOrForeignFileIsAnErrorAndIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "chat")
	lines := strings.SplitAfter(string(chat(t, path, "one", "two", "three")), "\n")
	for data, want := range map[string]string{
		lines[0][:50]: "chat:1: the record",
		lines[0] + lines[1][:50] + "\n" + lines[2]: "chat:2: the record",
		lines[0] + lines[1][:50] + "\n":            "chat:2: the record",
		lines[0] + lines[2]:                        "revision 3 follows revision 1",
		lines[1] + lines[2]:                        "not a saved",
		`{"tools": []}`:                            "no revision",
	} {
		testkit.Check(t, os.WriteFile(path, []byte(data), 0o600))
		var conv binder.Conversation
		if err := conv.Load(t.Context(), filestore.New(path)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		_, err := loopOn(path).Run(t.Context(), &conv, "overwrite it")
		if now, _ := os.ReadFile(path); err == nil || string(now) != data {
			t.Errorf("the file was changed; the error is %v", err)
		}
	}
}

func TestOfWritersThatShareAFileOneWins(t *testing.T) {
	path := filepath.Join(t.TempDir(), "chat")
	chat(t, path, "one")
	loaded := load(t, path)
	errs := make([]error, 4)
	var wg sync.WaitGroup
	for i := range errs {
		wg.Go(func() {
			conv := loaded
			_, errs[i] = loopOn(path).Run(t.Context(), &conv, fmt.Sprint(i))
		})
	}
	wg.Wait()
	wantQuestions(t, path, "one", fmt.Sprint(slices.Index(errs, nil)))
	if others := slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, binder.ErrConflict) }); len(others) != 1 {
		t.Errorf("these were no conflicts: %v", others)
	}
}

func TestAWriterNoticesAnotherOnesAppend(t *testing.T) {
	path := filepath.Join(t.TempDir(), "chat")
	var conv binder.Conversation
	loop := loopOn(path)
	_, err := loop.Run(t.Context(), &conv, "one")
	testkit.Check(t, err)
	chat(t, path, "two")
	if _, err := loop.Run(t.Context(), &conv, "stale"); !errors.Is(err, binder.ErrConflict) {
		t.Errorf("got %v", err)
	}
	wantQuestions(t, path, "one", "two")
}

func TestCompactionErasesFromTheFileBehindALink(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "chat"), filepath.Join(dir, "link")
	chat(t, path, "secret", "two")
	if err := os.Symlink(path, link); err != nil {
		t.Skip(err)
	}
	conv := load(t, link)
	conv.Compact(binder.Compaction{Keep: 2})
	_, err := loopOn(link).Run(t.Context(), &conv, "three")
	testkit.Check(t, err)
	wantQuestions(t, path, "two", "three")
	if bytes.Contains(chat(t, path), []byte("secret")) {
		t.Error("the file still has what was compacted away")
	}
}

func FuzzFile(f *testing.F) {
	f.Add(chat(f, filepath.Join(f.TempDir(), "chat"), "one", "two"))
	f.Fuzz(func(t *testing.T, data []byte) {
		path := filepath.Join(t.TempDir(), "chat")
		testkit.Check(t, os.WriteFile(path, data, 0o600))
		var conv binder.Conversation
		if conv.Load(t.Context(), filestore.New(path)) != nil {
			return
		}
		chat(t, path, "whatever loads can go on")
		if load(t, path).Revision() <= conv.Revision() {
			t.Error("the new turn was not saved")
		}
	})
}

func TestAReservedFileKeepsOtherWritersOut(t *testing.T) {
	path := filepath.Join(t.TempDir(), "talk.json")
	mine, theirs := filestore.New(path), filestore.New(path)
	record := func(revision int64) binder.Record {
		return binder.Record{Revision: revision, Whole: true, JSON: fmt.Appendf(nil, `{"revision":%d}`, revision)}
	}
	release := testkit.Must(mine.Reserve(t.Context()))
	testkit.Check(t, mine.Append(t.Context(), record(1)))
	impatient, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	testkit.Equal(t, theirs.Append(impatient, record(2)), context.DeadlineExceeded)
	release()
	testkit.Check(t, theirs.Append(t.Context(), record(2)))
	testkit.Equal(t, mine.Append(t.Context(), record(2)), binder.ErrConflict)
}
