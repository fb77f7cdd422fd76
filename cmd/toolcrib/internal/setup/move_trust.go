package setup

// Claude Code asks about toolcrib's own tools unless a rule allows them. If it asked about none of the servers' tools,
// such a rule gives nothing away, and without it a headless run could no longer use them.

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/toolcrib/toolcrib/internal/plain"
)

var claudeAllowKeys = []string{"permissions", "allow"}

// An addedRule is an item that setup has put in a file's permissions.allow.
type addedRule struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

// allowEntry allows toolcrib's entry beside a rule that allowed one of its servers, if it can. It returns what it added.
func (m *move) allowEntry() (*addedRule, error) {
	// The rule must hold where the entry does and nowhere else, and be in a file of the user's own.
	i := slices.IndexFunc(m.trusted, func(r rule) bool {
		return r.dir == m.scope.dir && strings.HasPrefix(filepath.Base(r.path), "settings.")
	})
	if m.app != claudeCode || m.again || len(m.trusted) < len(m.moved) || i < 0 {
		return nil, nil
	}
	added := &addedRule{m.trusted[i].path, "mcp__" + m.entry}
	f := m.survey.open(added.Path)
	if !f.at(claudeAllowKeys...).IsArray() || slices.Contains(texts(f.at(claudeAllowKeys...)), added.Text) {
		return nil, nil
	}
	m.plan.changef("%s\n  + allow %s", f.path, added.Text)
	first := allowList(f).Value.(*hujson.Array).Elements[0]
	space := " "
	if indent := string(first.BeforeExtra); indent != "" && strings.Trim(indent, blanks) == "" {
		space = indent
	}
	return added, f.setText(f.text[:first.StartOffset] + plain.JSON(added.Text) + "," + space + f.text[first.StartOffset:])
}

func allowList(f *file) hujson.Value {
	parent, _, i := locate(f.text, claudeAllowKeys)
	return parent.Value.(*hujson.Object).Members[i].Value
}

// takeBack removes the rule, if the file still has it.
func (r *addedRule) takeBack(f *file, plan *Plan) error {
	if !slices.Contains(texts(f.at(claudeAllowKeys...)), r.Text) {
		return nil
	}
	plan.changef("  - allow %s in %s", r.Text, f.path)
	list, item := allowList(f), regexp.QuoteMeta(plain.JSON(r.Text))
	text := f.text[list.StartOffset:list.EndOffset]
	for _, form := range []string{item + `\s*,\s*`, `,\s*` + item, item} {
		text = regexp.MustCompile(form).ReplaceAllLiteralString(text, "")
	}
	return f.put(text, claudeAllowKeys...)
}
