package wiretest_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/wire/canned"
)

// doubtful stands for a stream that must be refused as malformed.
const doubtful = "malformed"

// callsIn returns the calls that a wire reads in a stream, such as `f{"n":1} g`.
func callsIn(t *testing.T, w target, events ...string) string {
	t.Helper()
	resp, err := w.connect(canned.URL, canned.New(canned.Stream(events...)), 0).Generate(t.Context(), &binder.Request{OnText: func(string) {}})
	if failed, ok := errors.AsType[*binder.ModelError](err); ok && failed.Fault == binder.FaultMalformed {
		return doubtful
	} else if err != nil {
		t.Fatal(err)
	}
	var calls []string
	for _, call := range resp.Message.Calls {
		calls = append(calls, call.Name+call.Arguments)
	}
	return strings.Join(calls, " ")
}

// chatChunk expands deltas written as "index,id,name,arguments", with "&" between those of one chunk.
func chatChunk(short string) string {
	var deltas []string
	for delta := range strings.SplitSeq(short, "&") {
		part := strings.SplitN(delta, ",", 4)
		index := ""
		if part[0] != "" {
			index = `"index":` + part[0] + ","
		}
		deltas = append(deltas, fmt.Sprintf(`{%s"id":%q,"function":{"name":%q,"arguments":%q}}`, index, part[1], part[2], part[3]))
	}
	return `{"choices":[{"delta":{"tool_calls":[` + strings.Join(deltas, ",") + `]}}]}`
}

func TestOneIndexAndIDIsOneCallOnChat(t *testing.T) {
	const one, two = `f{"n":1}`, `f{"n":1} f{"n":2}`
	for name, c := range map[string]struct{ chunks, want string }{
		"a placeholder first":               {`0,a,f,{} | 0,,,{"n": | 0,,,1}`, one},
		"arguments again":                   {`0,a,f, | 0,,,{"n":1} | 0,,,{"n":1}`, one},
		"name and arguments again":          {`0,a,f, | 0,,f,{"n":1} | 0,,f,{"n":1}`, one},
		"again, with no ID at all":          {`0,,f,{} | 0,,f,{"n":1} | 0,,f,{"n":1}`, one},
		"again, with no index":              {`,a,f,{"n":1} | ,a,f,{"n":1}`, one},
		"a summary that is encoded twice":   {`0,a,f,{"n": | 0,a,,1} | 0,a,f,"{\"n\":1}"`, one},
		"a summary of both, without index":  {`0,a,f,{"n":1} | 1,b,f,{"n":2} | ,a,f,{"n":1}&,b,f,{"n":2}`, two},
		"a summary of both, at one index":   {`0,a,f,{"n":1} | 0,b,f,{"n":2} | 0,a,f,{"n":1}&0,b,f,{"n":2}`, two},
		"all so far each time":              {`0,a,f,{" | 0,a,f,{"n": | 0,a,f,{"n":1}`, one},
		"an index for each delta":           {`0,a,f,{"n": | 1,a,,1}`, one},
		"an ID for each delta":              {`0,a,f,{"n": | 0,b,f,1}`, one},
		"by place":                          {`,a,f,{"n":&,b,f,{"n": | ,,,1}&,,,2}`, two},
		"by place, with names":              {`,a,f,{"n":&,b,f,{"n": | ,,f,1}&,,f,2}`, two},
		"by place, after separate starts":   {`,a,f, | ,b,f, | ,,,{"n":1}&,,,{"n":2}`, two},
		"the only one that is open":         {`,a,f,{"n":1}&,b,f,{"n": | ,,,2}`, two},
		"one after the other":               {`,,f, | ,,,{"n":1} | ,,f, | ,,,{"n":2}`, two},
		"twins at two indexes":              {`0,a,f,{"n":1} | 1,b,f,{"n":1}`, one + " " + one},
		"twins in one chunk":                {`,,f,{"n":1}&,,f,{"n":1}`, one + " " + one},
		"one ID for two calls":              {`0,a,f,{"n":1} | 1,a,f,{"n":2}`, two},
		"the model's own broken JSON":       {`0,a,f,{"n": | 0,,,1`, `f{"n":1`},
		"repeats that differ":               {`0,a,f,{"n":1} | 0,,f,{"n":2}`, doubtful},
		"two names":                         {`0,a,f,{"n":1} | 0,a,g,{"n":1}`, doubtful},
		"no name":                           {`0,a,,{"n":1}`, doubtful},
		"either of two":                     {`,a,f,{"n":&,b,f,{"n": | ,,,1} | ,,,2}`, doubtful},
		"either of two, started separately": {`,a,f,{"n": | ,b,f,{"n": | ,,,1} | ,,,2}`, doubtful},
		"twins with nothing to tell by":     {`,,f,{"n":1} | ,,f,{"n":1}`, doubtful},
		"twins under one ID":                {`0,a,f,{"n":1} | 1,a,f,{"n":1}`, doubtful},
		"a twin that gains an ID":           {`,,f,{"n":1} | 0,a,f,{"n":1}`, doubtful},
		"a bare name, then another ID":      {`0,a,f, | 0,b,f,{"n":1}`, doubtful},
	} {
		var events []string
		for chunk := range strings.SplitSeq(c.chunks, " | ") {
			events = append(events, chatChunk(chunk))
		}
		equal(t, name, callsIn(t, chat, append(events, `{"choices":[{"finish_reason":"tool_calls"}]}`)...), c.want)
	}
}

func TestOneIndexAndIDIsOneCallOnResponses(t *testing.T) {
	done := func(index int, arguments string) string {
		return fmt.Sprintf(`{"type":"response.output_item.done","output_index":%d,"item":{"type":"function_call","call_id":"a","name":"f","arguments":%q}}`, index, arguments)
	}
	const n1, delta = `{"n":1}`, `{"type":"response.function_call_arguments.delta","output_index":0,"delta":"{\"n\":1}"}`
	for name, c := range map[string]struct {
		events []string
		want   string
	}{
		"done twice":           {[]string{done(0, n1), done(0, n1)}, "f" + n1},
		"a placeholder first":  {[]string{done(0, "{}"), done(0, n1)}, "f" + n1},
		"only in the deltas":   {[]string{delta, delta, done(0, "")}, "f" + n1},
		"twice in the item":    {[]string{done(0, n1+n1)}, "f" + n1},
		"repeats that differ":  {[]string{done(0, n1), done(0, `{"n":2}`)}, doubtful},
		"twins under one ID":   {[]string{done(0, n1), done(1, n1)}, doubtful},
		"one ID for two calls": {[]string{done(0, n1), done(1, `{"n":2}`)}, `f{"n":1} f{"n":2}`},
	} {
		equal(t, name, callsIn(t, responses, append(c.events, `{"type":"response.completed","response":{"output":[]}}`)...), c.want)
	}
}

func TestOneIndexAndIDIsOneCallOnAnthropic(t *testing.T) {
	start := func(index int, input string) string {
		return fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":{"type":"tool_use","id":"a","name":"f","input":%s}}`, index, input)
	}
	delta := func(text string) string {
		return fmt.Sprintf(`{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":%q}}`, text)
	}
	const n1 = `{"n":1}`
	for name, c := range map[string]struct {
		events []string
		want   string
	}{
		"arguments again":        {[]string{start(0, "{}"), delta(`{"n":`), delta("1}"), delta(n1)}, "f" + n1},
		"at the start and after": {[]string{start(0, n1), delta(n1)}, "f" + n1},
		"started twice":          {[]string{start(0, "{}"), delta(n1), start(0, "{}"), delta(n1)}, "f" + n1},
		"cut off, then whole":    {[]string{start(0, "{}"), delta(`{"m`), `{"type":"content_block_stop","index":0,"incomplete":true}`, start(0, n1)}, "f" + n1},
		"repeats that differ":    {[]string{start(0, n1), delta(`{"n":2}`)}, doubtful},
		"twins under one ID":     {[]string{start(0, n1), start(1, n1)}, doubtful},
		"a gap":                  {[]string{start(1, n1)}, doubtful},
	} {
		events := slices.Concat([]string{`{"type":"message_start","message":{"content":[]}}`}, c.events,
			[]string{`{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`, `{"type":"message_stop"}`})
		equal(t, name, callsIn(t, claude, events...), c.want)
	}
}
