package mcpserve

// This file passes on the questions of the MCP servers behind this one. An answer goes only to the server that asked:
// it travels under another name than an approval does, and with no ticket.

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// questionName is the key of a server's question among a result's input requests.
	questionName = "question"
	// questionPrefix starts the state that goes with it. No ticket starts so.
	questionPrefix = "question:"
)

var errNoAnswer = errors.New("the user gave no answer")

// A question is one that a job has for its client's user.
type question struct {
	params  *mcp.ElicitParams
	answers chan *mcp.ElicitResult // It has room for the one answer.
}

// elicitation returns the modes in which the client can be asked, or nil.
func (r *request) elicitation(ctx context.Context) *mcp.ElicitationCapabilities {
	if exchange := exchangeOf(ctx); exchange != nil {
		return exchange.elicitation()
	} else if client := r.ClientCapabilities(); client != nil {
		return client.Elicitation
	}
	return nil
}

// showsForms reports whether a client can be asked with a form. One that names no mode has forms.
func showsForms(modes *mcp.ElicitationCapabilities) bool {
	return modes != nil && (modes.Form != nil || modes.URL == nil)
}

// askForServer puts a server's question to the user, under that server's name.
func (r *request) askForServer(ctx context.Context, server string, asked *mcp.ElicitParams) (*mcp.ElicitResult, error) {
	// The _meta is left behind, because some clients show a question as an approval if that says so.
	marked := &mcp.ElicitParams{Mode: "form", Message: textServersQuestion(server, asked.Message), RequestedSchema: asked.RequestedSchema}
	modes := r.elicitation(ctx)
	if asked.Mode == "url" && modes.URL != nil {
		marked = &mcp.ElicitParams{Mode: "url", Message: marked.Message, URL: asked.URL, ElicitationID: asked.ElicitationID}
	} else if asked.Mode == "url" || !showsForms(modes) {
		return nil, ErrCannotAsk
	}
	comeBack, mayWait := r.stepAside(ctx)
	defer comeBack()
	if !mayWait {
		return nil, errNoAnswer
	}
	return r.elicit(ctx, marked)
}

// elicit asks the user, and waits for the answer.
func (r *request) elicit(ctx context.Context, params *mcp.ElicitParams) (*mcp.ElicitResult, error) {
	ctx, cancel := context.WithTimeout(ctx, r.server.opts.ApprovalTimeout)
	defer cancel()
	if exchange := exchangeOf(ctx); exchange != nil {
		return exchange.elicit(ctx, params)
	} else if isOldRevision(r.ProtocolVersion()) {
		return r.session().Elicit(ctx, params)
	}
	q := question{params, make(chan *mcp.ElicitResult, 1)}
	select {
	case r.job.questions <- q:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return answerFrom(ctx, q.answers)
}

// answerFrom waits for an answer. A nil one says that the client sent something else.
func answerFrom(ctx context.Context, answers <-chan *mcp.ElicitResult) (*mcp.ElicitResult, error) {
	select {
	case answer := <-answers:
		if answer == nil {
			return nil, errNoAnswer
		}
		return answer, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// A parkedJob waits for its client to come back with an answer. From 2026-07-28, a question ends the request, but
// the server that asked it may be in the middle of its call.
type parkedJob struct {
	*job
	question
	caller, method string
	expiry         *time.Timer
}

// park keeps the request's job going, and returns the result that asks its question.
func (r *request) park(ctx context.Context, q question) mcp.Result {
	state, parked := questionPrefix+rand.Text(), &parkedJob{job: r.job, question: q, caller: r.caller(ctx), method: r.method}
	parked.expiry = time.AfterFunc(r.server.opts.ApprovalTimeout, func() {
		if r.server.parked.CompareAndDelete(state, parked) {
			parked.cancel()
			parked.claim.Release()
		}
	})
	r.server.parked.Store(state, parked)
	return r.asking(mcp.InputRequestMap{questionName: q.params}, state)
}

// resume gives a parked job its answer. Without such a job nothing runs, since the call has been made once already.
func (r *request) resume(ctx context.Context) (mcp.Result, error) {
	value, _ := r.server.parked.Load(r.state)
	parked, ok := value.(*parkedJob)
	if !ok || parked.caller != r.caller(ctx) || parked.method != r.method || !r.server.parked.CompareAndDelete(r.state, parked) {
		return nil, refusal(textStaleQuestion)
	}
	parked.expiry.Stop()
	r.job = parked.job
	r.listen(ctx)
	answer, _ := r.answers[questionName].(*mcp.ElicitResult)
	parked.answers <- answer
	return r.await(ctx)
}
