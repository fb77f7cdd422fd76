package tune

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/textfile"
)

const (
	caseShape = `{"query": "...", "tools": ["source/name"]}`
	taskShape = `{"turns": [{"user": "...", "calls": [{"tool": "source/name"}]}]}`
	// maxFaults is how many bad cases one error lists.
	maxFaults = 10
	maxCases  = 1_000_000
)

// ErrNoCases is returned, wrapped, by [ReadCases] for a file that is well formed but has no case yet.
var ErrNoCases = errors.New("no cases")

// A Case is a request and the tools that serve it, or else a whole task, which has only Turns. Encoded as JSON,
// it is a line of a cases file. It is a plain value.
type Case struct {
	// Query is the operation, as a model would put it to request_tools.
	Query string `json:"query,omitzero"`
	// Tools holds the ID of every tool that the request needs. A list that is empty, but not nil or left out,
	// says that it needs none. Where any of several tools would do, write "a or b".
	Tools []string `json:"tools,omitzero"`
	// Tags holds the tags that the model sent with it, if any.
	Tags []string `json:"tags,omitempty"`
	// Turns is the conversation of a task.
	Turns []Turn `json:"turns,omitempty"`
	// Columns has the other columns or keys that [ReadCases] found, by their names in lower case, for grouping cases.
	Columns map[string]string `json:"-"`
	// Origin says where the case came from, for messages. [ReadCases] sets it to "file:line".
	Origin string `json:"-"`
	// WrittenByModel names the model that made the case up, as "toolcrib draft" does. It is empty for a real request.
	WrittenByModel string `json:"written_by_model,omitempty"`
}

// A Turn is one message of the user's, and what the model did about it. It is a plain value.
type Turn struct {
	User  string `json:"user"`
	Calls []Call `json:"calls"`
	// Reply is the model's answer, if it is known. The next message may refer to it.
	Reply string `json:"reply,omitempty"`
}

// A Call is the use of a tool in a [Turn]. It is a plain value.
type Call struct {
	// Tool is an ID, or "a or b" where either would do.
	Tool string `json:"tool"`
}

// ReadCases reads a file that has one [Case] on each line, or a JSON array of them.
// An error gives the file and line.
//
// The file may also be a table in CSV or TSV, whose header has the columns "query", "tools" and optionally "tags".
// Commas separate several IDs or tags in a cell. A request that needs no tool has "none" as its tools, and an empty
// tools cell is an error.
func ReadCases(path string) ([]Case, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, fmt.Errorf("tune: %w", err)
	}
	cases, err := parseCases(path, text)
	if err != nil {
		return nil, fmt.Errorf("tune: %w", err)
	}
	return cases, nil
}

func parseCases(name string, text []byte) ([]Case, error) {
	if isJSON(text) {
		return parseJSON(name, text)
	}
	return parseTable(name, text)
}

func tooManyCases(name string) error {
	return fmt.Errorf("%s: more cases than the limit of %d", name, maxCases)
}

func isArray(text []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) }

func parseJSON(name string, text []byte) ([]Case, error) {
	start, end := 0, len(text)
	if isArray(text) {
		if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
			return nil, fmt.Errorf("%w; a case is %s", textfile.JSONError(name, text, err), caseShape)
		}
		start, end = bytes.IndexByte(text, '[')+1, bytes.LastIndexByte(text, ']')
	}
	var cases []Case
	for line, counted := 1, 0; ; {
		rest := bytes.TrimLeft(text[start:end], " \t\r\n,")
		if len(rest) == 0 {
			break
		}
		start = end - len(rest)
		line, counted = line+bytes.Count(text[counted:start], []byte("\n")), start
		c, dec := Case{Origin: fmt.Sprintf("%s:%d", name, line)}, json.NewDecoder(bytes.NewReader(rest))
		if err := c.decode(dec); err != nil {
			return nil, fmt.Errorf("%s: %w; a case is %s, and a task is %s", c.Origin, err, caseShape, taskShape)
		}
		for key, value := range gjson.ParseBytes(rest[:dec.InputOffset()]).ForEach {
			if value.Type != gjson.JSON {
				c.addColumn(key.Str, value.String())
			}
		}
		start += int(dec.InputOffset())
		if cases = append(cases, c); len(cases) > maxCases {
			return nil, tooManyCases(name)
		}
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s: %w; each line is %s", name, ErrNoCases, caseShape)
	}
	return cases, nil
}

func (c *Case) decode(dec *json.Decoder) error {
	err := dec.Decode(c)
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if e.Field == "" {
			return fmt.Errorf("a JSON %s is not a case", e.Value)
		}
		return fmt.Errorf("%q cannot be a JSON %s", e.Field, e.Value)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the file ends in the middle of this case")
	}
	if err != nil {
		return fmt.Errorf("invalid JSON: %w", err)
	}
	return c.complete()
}

// addColumn keeps a value, unless it is empty or the case has a field for it.
func (c *Case) addColumn(name, value string) {
	name, value = strings.ToLower(name), strings.TrimSpace(value)
	if name == "" || value == "" || slices.Contains([]string{"query", "tools", "tags"}, name) {
		return
	}
	if c.Columns == nil {
		c.Columns = map[string]string{}
	}
	c.Columns[name] = value
}

func (c *Case) complete() error {
	switch {
	case c.Turns != nil && (c.Query != "" || c.Tools != nil):
		return errors.New(`both "turns" and a single request; put each on a line of its own`)
	case c.Turns != nil:
		return c.completeTurns()
	case strings.TrimSpace(c.Query) == "" && len(c.Tags) == 0:
		return errors.New(`no "query"`)
	case c.Tools == nil:
		return errors.New(`no "tools"; write "tools": [] if the request needs none`)
	}
	return nil
}

func (c *Case) completeTurns() error {
	if len(c.Turns) == 0 {
		return errors.New("a task with no turns")
	}
	for i, turn := range c.Turns {
		if strings.TrimSpace(turn.User) == "" {
			return fmt.Errorf(`turn %d has no "user"`, i+1)
		}
		if slices.Contains(turn.Calls, Call{}) {
			return fmt.Errorf(`a call in turn %d has no "tool"`, i+1)
		}
	}
	return nil
}
