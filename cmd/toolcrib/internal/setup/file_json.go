package setup

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// jsonSyntax is JSON, which may have comments and trailing commas.
type jsonSyntax struct{}

const blanks = " \t\r\n"

func parseJSON(text string) (hujson.Value, error) {
	return hujson.Parse([]byte(text + "\n")) // A comment on the last line must be ended.
}

func (jsonSyntax) toJSON(text string) (string, error) {
	if strings.Trim(text, blanks) == "" {
		return "{}", nil
	}
	if err := plain.CheckDepth(text); err != nil {
		return "", err
	}
	root, err := parseJSON(text)
	if err != nil {
		// The rest of the message may quote a secret.
		place, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ":")
		return "", fmt.Errorf("invalid JSON at %s", place)
	} else if root.Value.Kind() != '{' {
		return "", errors.New("not a JSON object")
	}
	root.Minimize()
	return root.String(), nil
}

// locate follows the keys as far as they lead through objects. It returns the last of those, the keys that are left,
// and the index in it of the first key that is left, or -1.
func locate(text string, keys []string) (parent hujson.Value, left []string, index int) {
	parent, _ = parseJSON(text)
	for {
		members := parent.Value.(*hujson.Object).Members
		for index = len(members) - 1; index >= 0 && members[index].Name.Value.(hujson.Literal).String() != keys[0]; {
			index--
		}
		if index < 0 || len(keys) == 1 || members[index].Value.Value.Kind() != '{' {
			return parent, keys, index
		}
		parent, keys = members[index].Value, keys[1:]
	}
}

// commaAfter returns where the comma after a member is, if it has one.
func commaAfter(text string, member hujson.ObjectMember) (offset int, ok bool) {
	offset = member.Value.EndOffset + len(member.Value.AfterExtra)
	return offset, text[offset] == ','
}

func (jsonSyntax) cut(text string, keys []string) (rest, removed string) {
	parent, left, i := locate(text, keys)
	if i < 0 || len(left) > 1 {
		return text, ""
	}
	members := parent.Value.(*hujson.Object).Members
	member := members[i]
	before, after := text[:member.Name.StartOffset], text[member.Value.EndOffset:]
	if comma, ok := commaAfter(text, member); ok {
		after = text[member.Value.EndOffset:comma] + text[comma+1:]
	} else if i > 0 {
		comma, _ := commaAfter(text, members[i-1])
		before = before[:comma] + before[comma+1:]
	}
	// A line that has become empty goes too.
	restOfLine, below, _ := strings.Cut(after, "\n")
	if above := strings.TrimRight(before, " \t"); strings.HasSuffix(above, "\n") && strings.Trim(restOfLine, blanks) == "" {
		before, after = above, below
	}
	return before + after, text[member.Value.StartOffset:member.Value.EndOffset]
}

func (jsonSyntax) put(text string, keys []string, value string) string {
	if strings.Trim(text, blanks) == "" {
		text = "{\n}\n"
	}
	parent, left, i := locate(text, keys)
	for _, key := range slices.Backward(left[1:]) {
		value = "{" + plain.JSON(key) + ": " + value + "}"
	}
	members := parent.Value.(*hujson.Object).Members
	if i >= 0 {
		return text[:members[i].Value.StartOffset] + value + text[members[i].Value.EndOffset:]
	}

	// The new member follows every comment, on a line of its own if the object's brace is on one.
	before := strings.TrimRight(text[:parent.EndOffset-1], blanks)
	after, space := text[len(before):], " "
	if strings.Contains(text[len(before):parent.EndOffset], "\n") {
		space = lineEnd(text)
	}
	member := plain.JSON(left[0]) + ": " + value
	if len(members) > 0 {
		last := members[len(members)-1]
		if line := text[strings.LastIndex(text[:last.Name.StartOffset], "\n")+1:]; space != " " {
			space += line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		}
		if _, ok := commaAfter(text, last); ok {
			member += ","
		} else {
			before = before[:last.Value.EndOffset] + "," + before[last.Value.EndOffset:]
		}
	}
	return before + space + member + after
}
