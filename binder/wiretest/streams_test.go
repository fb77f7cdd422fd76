package wiretest_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/canned"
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
		"a placeholder first":                 {`0,a,f,{} | 0,,,{"n": | 0,,,1}`, one},
		"arguments again":                     {`0,a,f, | 0,,,{"n":1} | 0,,,{"n":1}`, one},
		"name and arguments again":            {`0,a,f, | 0,,f,{"n":1} | 0,,f,{"n":1}`, one},
		"again, with no ID at all":            {`0,,f,{} | 0,,f,{"n":1} | 0,,f,{"n":1}`, one},
		"again, with no index":                {`,a,f,{"n":1} | ,a,f,{"n":1}`, one},
		"a summary that is encoded twice":     {`0,a,f,{"n": | 0,a,,1} | 0,a,f,"{\"n\":1}"`, one},
		"a summary of both, without index":    {`0,a,f,{"n":1} | 1,b,f,{"n":2} | ,a,f,{"n":1}&,b,f,{"n":2}`, two},
		"a summary of both, at one index":     {`0,a,f,{"n":1} | 0,b,f,{"n":2} | 0,a,f,{"n":1}&0,b,f,{"n":2}`, two},
		"all so far each time":                {`0,a,f,{" | 0,a,f,{"n": | 0,a,f,{"n":1}`, one},
		"an index for each delta":             {`0,a,f,{"n": | 1,a,,1}`, one},
		"an ID for each delta":                {`0,a,f,{"n": | 0,b,f,1}`, one},
		"by place":                            {`,a,f,{"n":&,b,f,{"n": | ,,,1}&,,,2}`, two},
		"by place, with names":                {`,a,f,{"n":&,b,f,{"n": | ,,f,1}&,,f,2}`, two},
		"by place, after separate starts":     {`,a,f, | ,b,f, | ,,,{"n":1}&,,,{"n":2}`, two},
		"the only one that is open":           {`,a,f,{"n":1}&,b,f,{"n": | ,,,2}`, two},
		"one after the other":                 {`,,f, | ,,,{"n":1} | ,,f, | ,,,{"n":2}`, two},
		"twins at two indexes":                {`0,a,f,{"n":1} | 1,b,f,{"n":1}`, one + " " + one},
		"twins in one chunk":                  {`,,f,{"n":1}&,,f,{"n":1}`, one + " " + one},
		"one ID for two calls":                {`0,a,f,{"n":1} | 1,a,f,{"n":2}`, two},
		"the model's own broken JSON":         {`0,a,f,{"n": | 0,,,1`, `f{"n":1`},
		"an index for each delta, with names": {`0,a,f,{"n": | 1,a,f,1}`, one},
		"an empty list first":                 {`0,a,f,[] | 0,,,{"n": | 0,,,1}`, one},
		"an index that says nothing":          {`0,a,f,{"n":1} | 1,,,`, one},
		"a bare name, then another index":     {`0,a,f, | 1,a,f,{"n":1}`, doubtful},
		"a twin that loses its ID":            {`0,a,f,{"n":1} | 1,,f,{"n":1}`, doubtful},
		"a twin with a new ID and no index":   {`0,a,f,{"n":1} | ,b,f,{"n":1}`, doubtful},
		"all so far, with a new ID":           {`0,a,f,{"n": | 0,b,f,{"n":1}`, doubtful},
		"either of two, at one index":         {`0,a,f,{"n": | 0,b,g,{"n": | 0,,,1} | 0,,,2}`, doubtful},
		"repeats that differ":                 {`0,a,f,{"n":1} | 0,,f,{"n":2}`, doubtful},
		"two names":                           {`0,a,f,{"n":1} | 0,a,g,{"n":1}`, doubtful},
		"no name":                             {`0,a,,{"n":1}`, doubtful},
		"either of two":                       {`,a,f,{"n":&,b,f,{"n": | ,,,1} | ,,,2}`, doubtful},
		"either of two, started separately":   {`,a,f,{"n": | ,b,f,{"n": | ,,,1} | ,,,2}`, doubtful},
		"twins with nothing to tell by":       {`,,f,{"n":1} | ,,f,{"n":1}`, doubtful},
		"twins under one ID":                  {`0,a,f,{"n":1} | 1,a,f,{"n":1}`, doubtful},
		"a twin that gains an ID":             {`,,f,{"n":1} | 0,a,f,{"n":1}`, doubtful},
		"a bare name, then another ID":        {`0,a,f, | 0,b,f,{"n":1}`, doubtful},
	} {
		var events []string
		for chunk := range strings.SplitSeq(c.chunks, " | ") {
			events = append(events, chatChunk(chunk))
		}
		testkit.Equal(t, callsIn(t, chat, append(events, `{"choices":[{"finish_reason":"tool_calls"}]}`)...), c.want, name)
	}
}

func TestAChatStreamMayEndWithTheWholeMessage(t *testing.T) {
	const last = `{"choices":[{"finish_reason":"tool_calls","message":{"tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}}]}}]}`
	testkit.Equal(t, callsIn(t, chat, last), "f{}", "alone")
	testkit.Equal(t, callsIn(t, chat, chatChunk("0,a,f,{}"), last), "f{}", "after deltas")
}

func TestAReplyThatFillsTheContextSaysSoOnChat(t *testing.T) {
	for _, reason := range []string{"model_length", "model_context_window_exceeded"} {
		client := canned.New(`{"choices":[{"finish_reason":"` + reason + `","message":{"content":"So"}}]}`)
		err := generate(t.Context(), chat.connect(canned.URL, client, 0), false)
		wantFault(t, err, binder.FaultTruncated)
		testkit.Equal(t, errors.Is(err, binder.ErrContextFull), true, reason)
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
		testkit.Equal(t, callsIn(t, responses, append(c.events, `{"type":"response.completed","response":{"output":[]}}`)...), c.want, name)
	}
}

func TestEveryCopyOfACallCountsOnResponses(t *testing.T) {
	item := func(id, arguments string) string {
		return fmt.Sprintf(`{"type":"function_call","id":"fc_%s","call_id":%[1]q,"name":"f","arguments":%q}`, id, arguments)
	}
	added := func(id string) string { return `{"type":"response.output_item.added","item":` + item(id, "") + `}` }
	done := func(id, arguments string) string {
		return `{"type":"response.output_item.done","item":` + item(id, arguments) + `}`
	}
	delta := func(itemID, text string) string {
		return fmt.Sprintf(`{"type":"response.function_call_arguments.delta","item_id":%q,"delta":%q}`, itemID, text)
	}
	const n1, n2, message = `{"n":1}`, `{"n":2}`, `{"type":"response.output_item.done","item":{"type":"message"}}`
	for name, c := range map[string]struct {
		events       []string // none has an index
		output, want string
	}{
		"matched by item":            {[]string{added("a"), added("b"), delta("fc_b", n2), delta("fc_a", n1), done("a", ""), done("b", "")}, "", "f" + n1 + " f" + n2},
		"another's are not borrowed": {[]string{delta("", n1), done("a", n1), done("b", "{}")}, "", "f" + n1 + " f{}"},
		"only in the last event":     {[]string{done("a", "{}")}, item("a", n1), "f" + n1},
		"not in the last event":      {[]string{done("a", n1)}, `{"type":"message"},` + item("a", ""), "f" + n1},
		"never done, but listed":     {[]string{message, added("a"), delta("fc_a", n1)}, item("a", ""), "f" + n1},
		"the model's broken JSON":    {[]string{delta("", `{"n":`), done("a", "")}, item("a", ""), `f{"n":`},
		"never done":                 {[]string{added("a"), delta("fc_a", n1)}, "", doubtful},
		"either of two":              {[]string{added("a"), added("b"), delta("", n1), done("a", ""), done("b", "")}, "", doubtful},
		"the deltas differ":          {[]string{delta("", n1), done("a", n2)}, "", doubtful},
		"the last event differs":     {[]string{done("a", n1)}, item("a", n2), doubtful},
	} {
		testkit.Equal(t, callsIn(t, responses, append(c.events, `{"type":"response.completed","response":{"output":[`+c.output+`]}}`)...),
			c.want, name)
	}
}

func TestACallIsReadOnceOnGemini(t *testing.T) {
	const (
		numbered = `{"functionCall":{"id":"a","name":"f"}}`
		bare     = `{"functionCall":{"name":"f"}}`
		signed   = `{"functionCall":{"name":"f"},"thoughtSignature":"c2ln"}`
	)
	for name, c := range map[string]struct{ first, second, want string }{
		"one ID twice":             {numbered, numbered, "f{}"},
		"twins in one event":       {"", bare + "," + bare, "f{} f{}"},
		"twins, the first signed":  {signed, bare, "f{} f{}"},
		"twins in two events":      {bare, bare, doubtful},
		"all again at the end":     {signed + "," + bare, signed + "," + bare, doubtful},
		"one ID twice in an event": {"", numbered + "," + numbered, doubtful},
	} {
		testkit.Equal(t, callsIn(t, gemini,
			`{"candidates":[{"content":{"parts":[`+c.first+`]}}]}`,
			`{"candidates":[{"content":{"parts":[`+c.second+`]},"finishReason":"STOP"}]}`), c.want, name)
	}
}

func TestAGatewayMayGiveNoStopReasonOnAnthropic(t *testing.T) {
	client := canned.New(`{"content":[{"type":"text","text":"Hi."}],"stop_reason":null}`)
	if err := generate(t.Context(), claude.connect(canned.URL, client, 0), false); err != nil {
		t.Error(err)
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
	unplaced := strings.Replace(delta(n1), `"index":0,`, "", 1)
	for name, c := range map[string]struct {
		events []string
		want   string
	}{
		"arguments again":          {[]string{start(0, "{}"), delta(`{"n":`), delta("1}"), delta(n1)}, "f" + n1},
		"at the start and after":   {[]string{start(0, n1), delta(n1)}, "f" + n1},
		"started twice":            {[]string{start(0, "{}"), delta(n1), start(0, "{}"), delta(n1)}, "f" + n1},
		"cut off, then whole":      {[]string{start(0, "{}"), delta(`{"m`), `{"type":"content_block_stop","index":0,"incomplete":true}`, start(0, n1)}, "f" + n1},
		"repeats that differ":      {[]string{start(0, n1), delta(`{"n":2}`)}, doubtful},
		"twins under one ID":       {[]string{start(0, n1), start(1, n1)}, doubtful},
		"a bare start, then again": {[]string{start(0, "{}"), start(1, n1)}, doubtful},
		"no index":                 {[]string{start(0, "{}"), unplaced}, "f" + n1},
		"either of two":            {[]string{start(0, "{}"), strings.Replace(start(1, "{}"), `"a"`, `"b"`, 1), unplaced}, doubtful},
		"a gap":                    {[]string{start(1, n1)}, doubtful},
	} {
		events := slices.Concat([]string{`{"type":"message_start","message":{"content":[]}}`}, c.events,
			[]string{`{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`, `{"type":"message_stop"}`})
		testkit.Equal(t, callsIn(t, claude, events...), c.want, name)
	}
}
