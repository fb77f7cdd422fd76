package secret_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/internal/secret"
)

func TestHide(t *testing.T) {
	for _, c := range []struct {
		name       string
		values     []string
		text, want string
	}{
		{"no secrets", nil, "all is well", "all is well"},
		{"each echo", []string{"sk-12345"}, "sk-12345 is not sk-12345", "[hidden] is not [hidden]"},
		{"short values", []string{"", "true"}, "true", "true"},
		{"without its scheme", []string{"Bearer sk-12345"}, "Bearer token sk-12345", "Bearer token [hidden]"},
		{"another scheme", []string{"ApiKey sk-12345"}, `{"ApiKey":"sk-12345"}`, `{"ApiKey":"[hidden]"}`},
		{"escaped for HTML", []string{"a&b<cdef"}, `"a\u0026b\u003ccdef"`, `"[hidden]"`},
		{"inside JSON", []string{`{"a":["sk-12345"]}`}, "bad sk-12345", "bad [hidden]"},
		{"escaped", []string{`a/b+c"def`}, `a%2Fb%2Bc%22def, a\/b+c\"def`, "[hidden], [hidden]"},
		{"overlapping", []string{"abcdef12", "ef123456"}, "<abcdef123456>", "<[hidden]>"},
		{"key in a path", secret.InURL("https://host/v1beta/servers/k3y-12345/mcp"), "servers: no k3y-12345 in v1beta", "servers: no [hidden] in v1beta"},
		{"key in a query", secret.InURL("https://host/?k=abcdefg"), "bad abcdefg", "bad [hidden]"},
		{"password", secret.InURL("https://me:hunter22@host"), "hunter22, Basic bWU6aHVudGVyMjI=", "[hidden], Basic [hidden]"},
		{"named in a text", secret.InText("Server=db;Password=hunter22;"), "Server=db refuses hunter22", "Server=db refuses [hidden]"},
	} {
		if diff := cmp.Diff(c.want, secret.Of(c.values...).Hide(c.text)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}

func TestHideErrorKeepsIsAndAs(t *testing.T) {
	hidden := secret.Of("sk-12345")
	cause := &fs.PathError{Op: "open", Path: "sk-12345", Err: io.EOF}
	err := hidden.HideError(fmt.Errorf("asking: %w", cause))
	if want := "asking: open [hidden]: EOF"; err.Error() != want {
		t.Errorf("got %q, want %q", err, want)
	}
	if found, _ := errors.AsType[*fs.PathError](err); found != cause || !errors.Is(err, io.EOF) {
		t.Error("errors.Is and errors.As do not find the cause")
	}
	if inner := errors.Unwrap(err); inner != nil {
		t.Errorf("Unwrap reveals %v", inner)
	}
	if err := hidden.HideError(nil); err != nil {
		t.Errorf("nil became %v", err)
	}
}

func FuzzHide(f *testing.F) {
	f.Add("sk-12345", "before ", " after")
	f.Add(`{"a":"https://me:hunter22@host"}`, "", "")
	f.Fuzz(func(t *testing.T, value, before, after string) {
		got := secret.Of(secret.InURL(value)...).With(value).Hide(before + value + after)
		if len(value) < 6 || strings.EqualFold(value, "Bearer") {
			return
		}
		for rest := range strings.SplitSeq(got, "[hidden]") {
			if strings.Contains(rest, value) {
				t.Errorf("%q is still in %q", value, got)
			}
		}
	})
}
