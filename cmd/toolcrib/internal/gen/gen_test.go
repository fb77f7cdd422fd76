package gen_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/gen"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func generate(t *testing.T, request gen.Request) *gen.File {
	t.Helper()
	file, err := gen.Generate(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// The committed files are the golden ones: tools_test.go compiles and calls them.
func TestTheCommittedFilesAreCurrent(t *testing.T) {
	for _, request := range []gen.Request{
		{Dir: "internal/shop", Package: ".", Out: "tools_gen.go"},
		{Dir: "internal/awkward/tools", Package: "..", Out: "tools_gen.go", All: true, ReadOnly: []string{"Get*", "Client.List*"}, Skip: []string{"Wipe"}},
		cloudRequest,
		{Dir: "../../../../examples/production", Package: ".", Out: "tools_gen.go"},
		{Dir: "../../../../examples", Package: "sources", Out: "sources/tools_gen.go"}, // A folder needs no "./".
	} {
		if current, err := generate(t, request).Current(); err != nil || !current {
			t.Errorf("run go generate in %s (%v)", request.Dir, err)
		}
	}
}

// module writes a module whose package app has this code, and returns a request for it.
func module(t *testing.T, code string) gen.Request {
	t.Helper()
	dir := t.TempDir()
	testkit.Check(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module example.com/app\n\ngo 1.26\n"), 0o600))
	testkit.Check(t, os.WriteFile(filepath.Join(dir, "app.go"), []byte("package app\n\n"+code+"\n"), 0o600))
	return gen.Request{Dir: dir, Package: ".", Out: "tools_gen.go"}
}

func TestAStaleFileIsFoundAndReplacedEvenIfNothingCompiles(t *testing.T) {
	request := module(t, "//toolcrib:tool\nfunc Add(a, b int) int { return a + b }\n\nvar registered = Tools()")
	out := filepath.Join(request.Dir, request.Out)
	fresh := generate(t, request)
	windows := strings.ReplaceAll(string(fresh.Source), "\n", "\r\n")
	for old, want := range map[string]bool{
		string(fresh.Source): true,
		windows:              true,
		"":                   false,
		strings.Replace(string(fresh.Source), "Add(in.A", "Gone(in.A", 1):      false,
		strings.Replace(string(fresh.Source), "package app", "package old", 1): false,
		"<<<<<<< HEAD\n" + string(fresh.Source):                                false,
	} {
		testkit.Check(t, os.WriteFile(out, []byte(old), 0o600))
		file := generate(t, request)
		if current, err := file.Current(); err != nil || current != want {
			t.Errorf("got %t, %v for:\n%s", current, err, old)
		}
		testkit.Check(t, file.Write())
		if current, err := fresh.Current(); err != nil || !current {
			t.Errorf("writing did not replace:\n%s", old)
		}
	}
}

func TestAFileThatSomeoneWroteIsKept(t *testing.T) {
	request := module(t, "//toolcrib:tool\nfunc Ping() {}")
	out := filepath.Join(request.Dir, request.Out)
	testkit.Check(t, os.WriteFile(out, []byte("package app // mine\n"), 0o600))
	err := generate(t, request).Write()
	if kept, _ := os.ReadFile(out); err == nil || string(kept) != "package app // mine\n" {
		t.Errorf("got %v, and the file holds %s", err, kept)
	}
}

func TestOnlyMarkedOrNamedThingsAreExposed(t *testing.T) {
	const code = `type A struct{}
//toolcrib:tool
func (A) Marked() {}
func (A) Plain() {}
func (A) hidden() {}
type B struct{ A }
func (B) Other() {}
func Free() {}`
	for _, c := range []struct {
		all              bool
		names            []string
		tools, approvals int
	}{
		{false, nil, 1, 0},
		{false, []string{"B"}, 1, 0},
		{false, []string{"A", "B.Other", "Free"}, 3, 2},
		{true, []string{"A"}, 2, 2},
		{true, nil, 5, 5},
	} {
		request := module(t, code)
		request.All, request.Names, request.Out = c.all, c.names, "new/folder/tools.go"
		file := generate(t, request)
		if diff := cmp.Diff([]int{c.tools, c.approvals}, []int{file.Tools, strings.Count(string(file.Source), "NeedsApproval = true")}); diff != "" {
			t.Errorf("%+v: %s", c, diff)
		}
	}
}

func TestSkippingAFunctionSkipsItsTwinWithAContext(t *testing.T) {
	request := module(t, `import "context"
func Wipe() {}
func WipeContext(context.Context) {}
func Ping() {}`)
	request.All, request.Skip = true, []string{"Wipe"}
	if file := generate(t, request); file.Tools != 1 || strings.Contains(string(file.Source), "Wipe") {
		t.Errorf("got %s", file.Source)
	}
}

func TestMistakesAreErrorsThatNameTheCause(t *testing.T) {
	const ping = "//toolcrib:tool\nfunc Ping() {}\n"
	for _, c := range []struct {
		code            string
		names, readOnly []string
		want            string
	}{
		{code: "func Ping() {}", want: "nothing to expose"},
		{code: "//toolcrib:tool readOnly\nfunc Ping() {}", want: `app.go:3:1: the marker has "readOnly"`},
		{code: "// toolcrib:tool\nfunc Ping() {}", want: "without a space"},
		{code: "//toolcrib:tool\n\nfunc Ping() {}", want: "directly above"},
		{code: "//toolcrib:tool\ntype T struct{}", want: "directly above"},
		{code: "//toolcrib:tool name=request_tools\nfunc Ping() {}", want: "reserved"},
		{code: ping + "//toolcrib:tool name=ping\nfunc Pong() {}", want: "Ping and Pong would both be named ping"},
		{code: "//toolcrib:tool\nfunc Ping(Missing) {}", want: "undefined: Missing"},
		{code: "type T struct{ F Missing }\n//toolcrib:tool\nfunc Ping(T) {}", want: "undefined: Missing"},
		{code: "//toolcrib:tool\nfunc Ping(chan int) {}", want: "Ping: parameter 1: a model cannot give a value of type chan int"},
		{code: "//toolcrib:tool needs=Find\nfunc Ping() {}", want: "Ping needs Find, which is not a tool"},
		{code: "//toolcrib:tool only=ID\nfunc Ping() {}", want: "write only=TYPE.FIELD"},
		{code: "type T struct{ ID int }\n//toolcrib:tool only=T.Id\nfunc Ping(T) {}", want: "only T.Id: no tool takes"},
		{code: ping + "func {", want: "app.go:5"},
		{code: ping, names: []string{"Store"}, want: "no type, function or method Store"},
		{code: ping + "type Store struct{}", names: []string{"Store"}, want: "pass --all"},
		{code: ping, readOnly: []string{"Get*"}, want: "--readonly Get* matches no"},
	} {
		request := module(t, c.code)
		request.Names, request.ReadOnly = c.names, c.readOnly
		if _, err := gen.Generate(t.Context(), request); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s\ngot %v, want %s", c.code, err, c.want)
		}
	}
}
