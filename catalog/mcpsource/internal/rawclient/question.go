package rawclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// maxQuestions bounds those that a server may have open at once.
const maxQuestions = 64

// ErrNeedsInput means that a server asked for something that nobody could give it.
var ErrNeedsInput = errors.New("the user cannot be asked")

// A Caller is whoever a request is made for. It has the fields of mcpsource.Caller.
type Caller struct {
	ID      string
	Meta    map[string]any
	Ask     func(ctx context.Context, server string, question *mcp.ElicitParams) (*mcp.ElicitResult, error)
	Approve func(ctx context.Context, server, name string) error
}

type callerKey struct{}

// WithCaller returns a context whose requests are made for caller.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerOf returns the caller of ctx, or else the zero value.
func CallerOf(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}

// An asker is a request in flight, whose user the server may ask.
type asker struct {
	ctx context.Context
	Caller
}

// A question is a server's elicitation/create, as it was read from the wire.
type question struct {
	params json.RawMessage
	asker  *asker // nil if the transport does not tell which request it belongs to
}

// questions leads the requests of an older server to the users that they are for.
type questions struct {
	mu     sync.Mutex
	askers []*asker            // oldest first
	byID   map[string]question // those that are read, and that the SDK has not yet handed to us
}

// enter counts a request as in flight, until leave is called.
func (q *questions) enter(a *asker) (leave func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.askers = append(q.askers, a)
	return func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		if q.askers = slices.DeleteFunc(q.askers, func(other *asker) bool { return other == a }); len(q.askers) == 0 {
			q.byID = nil
		}
	}
}

func (q *questions) heard(id string, heard question) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.byID == nil {
		q.byID = map[string]question{}
	}
	if len(q.askers) > 0 && len(q.byID) < maxQuestions {
		q.byID[id] = heard
	}
}

// take returns a question, and the requests that it may belong to. If it could be for
// several callers there are none, so that no user sees what was meant for another.
func (q *questions) take(id string) (params json.RawMessage, askers []*asker) {
	q.mu.Lock()
	defer q.mu.Unlock()
	heard := q.byID[id]
	if delete(q.byID, id); heard.asker != nil {
		return heard.params, []*asker{heard.asker}
	}
	for _, a := range q.askers {
		if a.ID != q.askers[0].ID || a.ID == "" && len(q.askers) > 1 {
			return nil, nil
		}
	}
	return heard.params, slices.Clone(q.askers)
}

// answerRequest answers the elicitation/create of an older server.
func (l *Link) answerRequest(ctx context.Context, req mcp.Request) (mcp.Result, error) {
	params, askers := l.questions.take(fmt.Sprint(req.GetID().Raw()))
	if params == nil {
		params = json.RawMessage(plain.JSON(req.GetParams()))
	}
	for _, a := range slices.Backward(askers) {
		answer, err := l.ask(ctx, a, params)
		if err == nil {
			return answer, nil
		}
		if a.ctx.Err() == nil { // If that request has ended, the question was another's.
			break
		}
	}
	return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: ErrNeedsInput.Error()}
}

// answerAll answers the inputRequests of a result. Sampling and roots are not offered.
func (l *Link) answerAll(a *asker, requests gjson.Result) (mcp.InputResponseMap, error) {
	count := 0
	for _, request := range requests.ForEach {
		if count++; request.Get("method").Str != methodElicit || count > maxQuestions {
			return nil, ErrNeedsInput
		}
	}
	var answers mcp.InputResponseMap
	for key, request := range requests.ForEach {
		answer, err := l.ask(a.ctx, a, json.RawMessage(request.Get("params").Raw))
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNeedsInput, err)
		}
		if answers == nil {
			answers = mcp.InputResponseMap{}
		}
		answers[key.Str] = answer
	}
	return answers, nil
}

// ask waits for the user's answer, until the request ends or ctx does.
func (l *Link) ask(ctx context.Context, a *asker, params json.RawMessage) (*mcp.ElicitResult, error) {
	asked := new(mcp.ElicitParams)
	if l.to.Elicitation == nil || a.Ask == nil || json.Unmarshal(params, asked) != nil {
		return nil, ErrNeedsInput
	}
	if form := gjson.GetBytes(params, "requestedSchema"); form.IsObject() {
		asked.RequestedSchema = json.RawMessage(form.Raw) // a map would lose the order of its fields
	}
	request, cancel := context.WithCancel(a.ctx)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	answer, err := a.Ask(request, l.to.Name, asked)
	if err == nil && answer == nil {
		err = ErrNeedsInput
	}
	return answer, err
}

// askToVisit shows the user the pages that an older server wants visited before it takes a request, and returns what
// to tell the model. We are not told when the user has finished, so the request is not sent again.
func (l *Link) askToVisit(a *asker, pages []*mcp.ElicitParams) error {
	text := textVisiting
	for _, page := range pages[:min(len(pages), maxQuestions)] {
		answer, err := l.ask(a.ctx, a, json.RawMessage(plain.JSON(page)))
		if err != nil {
			text = fmt.Sprintf(textVisitFirst, plain.JSON(page.URL), plain.JSON(page.Message))
			break
		} else if answer.Action != "accept" {
			text = textVisitDeclined
			break
		}
	}
	return &RefusedError{Printable(errors.New(text), l.secretsOf(a.ctx))}
}
