package catalog

import (
	"encoding/json"
	"errors"
	"net/url"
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
	echoes           []echo
	// keepsNumbers is for a result that a client checks against a schema, where text in a number's place would fail.
	keepsNumbers bool
}

// An echo is a supplied value with the name of its argument.
type echo struct{ name, value string }

func (c *concealer) add(argument string, value gjson.Result) {
	if value.IsBool() {
		return
	}
	c.all = c.all.WithShort(value.String())
	name := argument[strings.LastIndexByte(argument, '.')+1:]
	if secret.IsCredentialName(name) {
		c.credentials = c.credentials.With(value.String())
	}
	for _, spelling := range slices.Compact([]string{strings.Trim(value.Raw, `"`), value.String(), url.QueryEscape(value.String())}) {
		c.echoes = append(c.echoes, echo{name, spelling})
	}
}

// pattern matches the echo as JSON, JSON within a string, a query or prose writes it. It takes AccountId for account_id.
func (e echo) pattern() *regexp.Regexp {
	var letters []string
	for _, letter := range strings.NewReplacer("_", "", "-", "").Replace(e.name) {
		letters = append(letters, regexp.QuoteMeta(string(letter)))
	}
	const quote, end = `(\\*["']|)`, `(\.?(?:$|[^\w/.@-]))`
	return regexp.MustCompile(`(\b(?i:` + strings.Join(letters, `[_ -]?`) + `)` + quote + ` ?[:=] ?` + quote + `)` + regexp.QuoteMeta(plain.Valid(e.value)) + end)
}

func (c *concealer) hideEchoes(text string) string {
	for _, e := range c.echoes {
		if !strings.Contains(text, e.value) {
			continue
		}
		pattern := e.pattern()
		text = pattern.ReplaceAllStringFunc(text, func(found string) string {
			m := pattern.FindStringSubmatch(found)
			lead, nameQuote, valueQuote, end := m[1], m[2], m[3], m[4]
			switch isJSONNumber := nameQuote != "" && valueQuote == ""; {
			case !isJSONNumber:
				return lead + secret.Hidden + end
			case c.keepsNumbers:
				return found
			}
			return lead + nameQuote + secret.Hidden + nameQuote + end
		})
	}
	return text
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
	// The MCP form holds the same text in other spellings, so it is kept whole only if there was nothing to hide.
	form := string(r.MCP())
	if form != "" && hidden.Equal(r) && hide(form) == form {
		return hidden.WithMCP(json.RawMessage(form))
	}
	if structured := hide(gjson.Get(form, "structuredContent").Raw); gjson.Valid(structured) {
		return hidden.WithMCP(json.RawMessage(`{"structuredContent":` + structured + `}`))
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
