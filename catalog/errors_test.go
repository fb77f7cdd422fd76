package catalog_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
)

func TestShownErrors(t *testing.T) {
	errBusy := errors.New("busy")
	for failure, want := range map[error]string{
		fmt.Errorf("key hunter2: %w", fs.ErrNotExist):                   "file does not exist",
		fmt.Errorf("host db1: %w", errBusy):                             "Try later.",
		errors.New("key hunter2"):                                       "",
		catalog.Errorf("Own words: %w", errBusy):                        "Own words: busy",
		fmt.Errorf("%w: %w", catalog.ErrOutcomeUnknown, fs.ErrNotExist): "",
	} {
		tool := catalog.Tool{Name: "t", Handler: func(context.Context, json.RawMessage) (catalog.Result, error) { return catalog.Result{}, failure }}
		c := mustBuild(t, catalog.NewBuilder().ShowErrors(fs.ErrNotExist).AddAll("s", tool).ShowErrorsFunc(func(err error) string {
			if errors.Is(err, errBusy) {
				return "Try later."
			}
			return ""
		}))
		_, err := c.Lookup("s/t").Call(t.Context(), []byte("{}"))
		got := ""
		if forModel, ok := errors.AsType[*catalog.ToolError](err); ok {
			got = forModel.Error()
		}
		if got != want || !errors.Is(err, failure) || err.Error() != failure.Error() {
			t.Errorf("for %q the model reads %q, and the app gets %q", failure, got, err)
		}
	}
}

func TestANilErrorRuleFailsTheBuild(t *testing.T) {
	for _, b := range []*catalog.Builder{catalog.NewBuilder().ShowErrors(nil), catalog.NewBuilder().ShowErrorsFunc(nil)} {
		if _, err := b.Build(); err == nil {
			t.Error("the build succeeded")
		}
	}
}
