package tune

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

const (
	caseShape = `{"query": "...", "tools": ["source/name"]}`
	// maxFaults is how many bad cases one error lists.
	maxFaults = 10
	maxCases  = 1_000_000
)

// A Case is a request and the tools that serve it. Encoded as JSON, it is a line of a cases file.
// It is a plain value.
type Case struct {
	// Query is the operation, as a model would put it to request_tools.
	Query string `json:"query"`
	// Tools holds the ID of every tool that the request needs. A list that is empty, but not nil or left out,
	// says that it needs none.
	Tools []string `json:"tools"`
	// Tags holds the tags that the model sent with it, if any.
	Tags []string `json:"tags,omitempty"`
	// Origin says where the case came from, for messages. [ReadCases] sets it to "file:line".
	Origin string `json:"-"`
	// WrittenByModel names the model that made the case up, as "toolcrib draft" does. It is empty for a real request.
	WrittenByModel string `json:"written_by_model,omitempty"`
}

// ReadCases reads a file that has one [Case] on each line, or a JSON array of them.
// Keys that a Case lacks are ignored. An error gives the file and line.
//
// The file may also be a table in CSV or TSV, whose header has the columns "query", "tools" and optionally "tags".
// Commas separate several IDs or tags in a cell. A request that needs no tool has "none" as its tools, and an empty
// tools cell is an error.
func ReadCases(path string) ([]Case, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, fmt.Errorf("tune: %w", err)
	}
	parse := parseTable
	if isJSON(text) {
		parse = parseJSON
	}
	cases, err := parse(path, text)
	if err != nil {
		return nil, fmt.Errorf("tune: %w", err)
	}
	return cases, nil
}

func tooManyCases(name string) error {
	return fmt.Errorf("%s: more cases than the limit of %d", name, maxCases)
}

func parseJSON(name string, text []byte) ([]Case, error) {
	start, end := 0, len(text)
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) {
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
			return nil, fmt.Errorf("%s: %w; a case is %s", c.Origin, err, caseShape)
		}
		start += int(dec.InputOffset())
		if cases = append(cases, c); len(cases) > maxCases {
			return nil, tooManyCases(name)
		}
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s: no cases; each line is %s", name, caseShape)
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

func (c *Case) complete() error {
	switch {
	case strings.TrimSpace(c.Query) == "" && len(c.Tags) == 0:
		return errors.New(`no "query"`)
	case c.Tools == nil:
		return errors.New(`no "tools"; write "tools": [] if the request needs none`)
	}
	return nil
}

// A labelled is a case whose tools have been found in a catalog. Its Tools are exact IDs, without repeats.
type labelled Case

// label checks the cases against a catalog. Its error lists the first few that are wrong.
func label(cat *catalog.Catalog, cases []Case) ([]labelled, error) {
	if err := whole(cat); err != nil {
		return nil, err
	}
	if len(cases) == 0 {
		return nil, errors.New("tune: no cases")
	}
	all := make([]labelled, len(cases))
	var faults []error
	for i, c := range cases {
		if c.Origin == "" {
			c.Origin = fmt.Sprintf("case %d", i+1)
		}
		if err := c.resolve(cat); err != nil {
			if len(faults) == maxFaults {
				faults = append(faults, errors.New("tune: and more"))
				break
			}
			faults = append(faults, fmt.Errorf("tune: %s: %w", c.Origin, err))
		}
		all[i] = labelled(c)
	}
	return all, errors.Join(faults...)
}

func (c *Case) resolve(cat *catalog.Catalog) error {
	c.Tools = slices.Clone(c.Tools)
	for i, id := range c.Tools {
		if cat.Lookup(id) != nil {
			continue
		}
		if c.Tools[i] = strings.TrimSpace(id); cat.Lookup(c.Tools[i]) == nil {
			return unknownTool(cat, id)
		}
	}
	slices.Sort(c.Tools)
	c.Tools = slices.Compact(c.Tools)
	return c.complete()
}

func unknownTool(cat *catalog.Catalog, id string) error {
	for _, p := range cat.Skipped() {
		if p.ToolID == id {
			return fmt.Errorf("tool %q was left out of the catalog: %w", plain.Cut(id, 200), p.Err)
		}
	}
	if first, _, several := strings.Cut(strings.NewReplacer(";", " ", "|", " ").Replace(id), " "); several && cat.Lookup(first) != nil {
		return fmt.Errorf("unknown tool %q; separate several IDs with commas", plain.Cut(id, 200))
	}
	if near := cat.Nearest(id, nil); near != nil {
		return fmt.Errorf("unknown tool %q; did you mean %q?", plain.Cut(id, 200), near.ID())
	}
	return fmt.Errorf("unknown tool %q", plain.Cut(id, 200))
}
