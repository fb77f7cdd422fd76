package mcpserve

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// ErrCannotAsk is in the error of [Ask] if the client does not support elicitation, or has come over HTTP without credentials.
var ErrCannotAsk = errors.New("this client cannot ask its user")

// approvalName is the key of our question among a result's input requests.
const approvalName = "approval"

// emptyForm has no fields, so that the user only accepts or declines.
const emptyForm = `{"type":"object","properties":{}}`

// An approval is what the context of [Options.Approve] holds for [Ask].
type approval struct {
	*request
	// mayWait says that the call has a place among those that wait for a person.
	mayWait bool
}

type approvalKey struct{}

// approve has the app decide on a call.
func (r *request) approve(ctx context.Context, call binder.Invocation) (bool, error) {
	comeBack, mayWait := r.stepAside(ctx)
	defer comeBack()
	return r.server.opts.Approve(context.WithValue(ctx, approvalKey{}, approval{r, mayWait}), call)
}

// Ask puts a call to the client's user through elicitation, with the tool's ID and its arguments.
// It is the default [Options.Approve]. An Approve of your own may call it with the context that it was
// given, and must return any error but [ErrCannotAsk] as it is.
//
// From the 2026-07-28 revision on, the question ends the request, and the client repeats the call with
// the answer. Approve is then called a second time. The answer is good once, for the same caller, tool,
// schema and arguments, and until [Options.ApprovalTimeout] has passed.
func Ask(ctx context.Context, call binder.Invocation) (bool, error) {
	r, ok := ctx.Value(approvalKey{}).(approval)
	if !ok {
		return false, errors.New("mcpserve: Ask needs the context that Options.Approve is given")
	}
	arguments, err := readable(call.Arguments)
	if err != nil {
		return false, err
	}
	question := &mcp.ElicitParams{Mode: "form", Message: textQuestion(call.Tool.ID(), arguments), RequestedSchema: json.RawMessage(emptyForm)}

	switch {
	case ctx.Value(strangerKey{}) != nil:
		return false, catalog.Errorf(textStranger, plain.JSON(call.Tool.ID()), ErrCannotAsk)
	case !showsForms(r.elicitation(ctx)):
		return false, catalog.Errorf(textCannotAsk, plain.JSON(call.Tool.ID()), ErrCannotAsk)
	case isOldRevision(r.ProtocolVersion()):
		return r.askAndWait(ctx, question)
	}
	return r.askInResult(ctx, question, []string{r.caller(ctx), call.Tool.ID(), call.Tool.Definition().Schema, arguments})
}

// readable writes arguments with sorted keys and no needless escapes, behind which a model could hide what it asks for.
func readable(arguments json.RawMessage) (string, error) {
	decoder := json.NewDecoder(strings.NewReader(string(arguments)))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return "", err
	}
	return plain.Marshal(value)
}

func accepts(answer *mcp.ElicitResult) bool { return answer.Action == "accept" }

// askAndWait asks as the older revisions do, with a request to the client while the call stays open.
func (r approval) askAndWait(ctx context.Context, question *mcp.ElicitParams) (bool, error) {
	if !r.mayWait {
		return false, catalog.Errorf(textTooManyQuestions)
	}
	answer, err := r.elicit(ctx, question)
	switch {
	case ctx.Err() != nil:
		return false, ctx.Err()
	case err != nil:
		return false, catalog.Errorf(textNoAnswer)
	}
	return accepts(answer), nil
}

// askInResult pauses the call with a question, or reads the answer if the client has brought one.
// The subject is everything that the answer is bound to.
func (r *request) askInResult(ctx context.Context, question *mcp.ElicitParams, subject []string) (bool, error) {
	answer := r.answer()
	if answer == nil || r.state == "" {
		ticket := r.server.approvals.issue(subject, time.Now().Add(r.server.opts.ApprovalTimeout))
		r.paused = r.asking(mcp.InputRequestMap{approvalName: question}, ticket)
		return false, binder.ErrPaused
	}
	// A refusal uses the ticket up too, so that it cannot be sent again as an acceptance.
	switch good, err := r.server.approvals.redeem(ctx, r.state, subject); {
	case err != nil:
		return false, err
	case !good:
		return false, catalog.Errorf(textStaleApproval)
	}
	return accepts(answer), nil
}

// answer returns the answer that came with the call, or nil. It is outside the arguments, where a model cannot write.
func (r *request) answer() *mcp.ElicitResult {
	answer, _ := r.answers[approvalName].(*mcp.ElicitResult)
	return answer
}

// declined reports whether the request comes with the user's refusal.
func (r *request) declined() bool { return r.answer() != nil && !accepts(r.answer()) }
