package catalog

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog/internal/jsontext"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/secret"
)

// A concealer keeps the values that the app supplied for one call out of what the call returns.
//
// A failure shows none of them. A success is data, and a tenant's name may be part of a path or
// an ID that the model must pass on. So there only a credential is hidden everywhere, and any other
// value where it is echoed under its own name.
type concealer struct {
	all, credentials secret.Set
	texts            []suppliedText
}

// A suppliedText is a value as JSON, with the name of its argument in a form that ignores its spelling.
type suppliedText struct{ name, quoted string }

var (
	wordBreaks = strings.NewReplacer("_", "", "-", "")
	// textMember matches a member of a JSON object whose value is a string.
	textMember = regexp.MustCompile(`("[\w-]+")(: ?)("(?:[^"\\]|\\.)*")`)
)

// unspelled gives AccountId and account_id the same form.
func unspelled(name string) string { return strings.ToLower(wordBreaks.Replace(name)) }

func (c *concealer) add(argument string, value gjson.Result) {
	if value.IsBool() {
		return
	}
	c.all = c.all.WithShort(value.String())
	name := argument[strings.LastIndexByte(argument, '.')+1:]
	if secret.IsCredentialName(name) {
		c.credentials = c.credentials.With(value.String())
	}
	if value.Type == gjson.String {
		c.texts = append(c.texts, suppliedText{unspelled(name), value.Raw})
	}
}

func (c *concealer) hideEchoes(text string) string {
	if !slices.ContainsFunc(c.texts, func(t suppliedText) bool { return strings.Contains(text, t.quoted) }) {
		return text
	}
	return textMember.ReplaceAllStringFunc(text, func(member string) string {
		m := textMember.FindStringSubmatch(member)
		if slices.Contains(c.texts, suppliedText{unspelled(strings.Trim(m[1], `"`)), m[3]}) {
			return m[1] + m[2] + plain.JSON(secret.Hidden)
		}
		return member
	})
}

func (c *concealer) inResult(r Result) Result {
	secrets := c.credentials
	if r.IsError {
		secrets = c.all
	}
	hide := func(text string) string {
		spelled := text
		if jsontext.IsStructure(text) {
			spelled = jsontext.Unescape(text)
		}
		if hidden := secrets.Hide(c.hideEchoes(spelled)); hidden != spelled {
			return hidden
		}
		return text
	}
	hidden := Result{Parts: slices.Clone(r.Parts), IsError: r.IsError, data: dataForm{hide(r.data.text), r.data.fromGo}}
	for i := range hidden.Parts {
		hidden.Parts[i].Text = hide(hidden.Parts[i].Text)
	}
	// The MCP form holds the same text in other spellings, so it is kept only if there was nothing to hide.
	if form := string(r.MCP()); form != "" && hidden.Equal(r) && hide(form) == form {
		return hidden.WithMCP(json.RawMessage(form))
	}
	return hidden
}

func (c *concealer) inError(err error) error {
	hidden := c.all.HideError(err)
	if forModel, shown := errors.AsType[*ToolError](err); shown {
		return &explainedError{hidden, &ToolError{c.all.HideError(forModel.err)}}
	}
	return hidden
}
