package mcpserve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/internal/inflight"
)

// incoming is what the SDK's requests have in common.
type incoming interface {
	mcp.Request
	ProtocolVersion() string
	ClientCapabilities() *mcp.ClientCapabilities
}

// A request is a call to a tool, or for a prompt or resource. Any of them may need a person's answer.
type request struct {
	incoming
	server *Server
	method string
	// size is that of its arguments.
	size int
	// state and answers are what a client of 2026-07-28 sends when it repeats a request that ended with a question.
	state   string
	answers mcp.InputResponseMap
	// asking returns the kind of result that ends this request with a question.
	asking func(questions mcp.InputRequestMap, state string) mcp.Result

	// paused is the result to send if [Ask] has paused the request.
	paused mcp.Result
	job    *job
}

// A job is the work that a request has started. If a server asks a question, it lasts through further requests.
type job struct {
	seat   *seat
	claim  *inflight.Claim
	cancel context.CancelFunc
	// progress reports to the request that now waits for the job.
	progress  atomic.Pointer[func(done, total float64, message string)]
	questions chan question

	done   chan struct{} // It is closed once the fields below are set.
	result mcp.Result
	err    error
}

// A refusal says why a request got no result. The client of a tool is sent it as a failed result, for its model to read.
type refusal string

func (r refusal) Error() string { return string(r) }

func (r *request) session() *mcp.ServerSession { return r.GetSession().(*mcp.ServerSession) }

// serve does the work of a request, or goes on with the job whose question the request answers.
func (r *request) serve(ctx context.Context, work func(context.Context) (mcp.Result, error)) (mcp.Result, error) {
	// A cancellation reaches the job through another goroutine, which the job's first step might outrun.
	if err := cmp.Or(ctx.Err(), lifeOf(ctx).Err()); err != nil {
		return nil, err
	}
	if strings.HasPrefix(r.state, questionPrefix) {
		return r.resume(ctx)
	}
	j := &job{seat: r.server.running.enter(r.size), questions: make(chan question), done: make(chan struct{})}
	if r.job = j; j.seat == nil {
		return nil, refusal(textBusy)
	}
	var working context.Context
	working, j.cancel = context.WithCancel(context.WithoutCancel(ctx))
	working, j.claim = r.server.results.Open(working)
	working = mcpsource.WithCaller(working, r.asCaller(ctx))
	if r.progressToken() != nil {
		working = catalog.WithProgress(working, func(done, total float64, message string) { (*j.progress.Load())(done, total, message) })
	}
	r.listen(ctx)
	run := func() {
		defer close(j.done)
		defer j.cancel()
		defer j.seat.leave()
		if j.result, j.err = work(working); errors.Is(j.err, binder.ErrPaused) && r.paused != nil {
			j.result, j.err = r.paused, nil
		}
	}
	if isOldRevision(r.ProtocolVersion()) || r.elicitation(ctx) == nil {
		defer j.cancelWith(ctx)()
		run() // This job cannot outlast its request.
		return j.outcome(ctx)
	}
	go run()
	return r.await(ctx)
}

// cancelWith has the end of a request or its connection cancel the job, until stop is called.
func (j *job) cancelWith(ctx context.Context) (stop func()) {
	stopRequest, stopLife := context.AfterFunc(ctx, j.cancel), context.AfterFunc(lifeOf(ctx), j.cancel)
	return func() { stopRequest(); stopLife() }
}

// await returns the job's result, or its next question. If the request is cancelled before either, so is the job.
func (r *request) await(ctx context.Context) (mcp.Result, error) {
	defer r.job.cancelWith(ctx)()
	select {
	case q := <-r.job.questions:
		return r.park(ctx, q), nil
	case <-r.job.done:
		return r.job.outcome(ctx)
	}
}

// outcome returns that of a job which is done. The SDK ends the request's context once it has written the response.
func (j *job) outcome(request context.Context) (mcp.Result, error) {
	j.claim.ReleaseAfter(request)
	return j.result, j.err
}

// keep fails if there is no room for a result of this size to wait for its client.
func (r *request) keep(size int) error {
	if !r.job.claim.Keep(size) {
		return refusal(fmt.Sprintf(textNoRoom, size))
	}
	return nil
}

func (r *request) progressToken() any { return r.GetParams().GetMeta()["progressToken"] }

// listen passes the job's progress on until ctx ends, if the client has asked for it.
func (r *request) listen(ctx context.Context) {
	report := func(done, total float64, message string) {
		if token := r.progressToken(); token != nil && ctx.Err() == nil {
			// A report that is lost is no reason to stop the tool.
			_ = r.session().NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: done, Total: total, Message: message})
		}
	}
	r.job.progress.Store(&report)
}

// asCaller returns the client as the MCP servers behind this one know it.
func (r *request) asCaller(ctx context.Context) mcpsource.Caller {
	caller := mcpsource.Caller{ID: digest.Of(r.client(ctx)), Meta: r.GetParams().GetMeta()}
	if r.elicitation(ctx) != nil {
		caller.Ask = r.askForServer
	}
	return caller
}

// caller names whoever made the request.
func (r *request) caller(ctx context.Context) string {
	switch extra := r.GetExtra(); {
	case r.server.opts.Caller != nil:
		return r.server.opts.Caller(ctx)
	case extra == nil || extra.Header == nil:
		return fmt.Sprintf("connection %p", r.session())
	default:
		return callerOf(extra)
	}
}

// callerOf names the caller of an HTTP request. A user stays the same when their token is renewed.
func callerOf(extra *mcp.RequestExtra) string {
	if extra.TokenInfo != nil && extra.TokenInfo.UserID != "" {
		return "user " + extra.TokenInfo.UserID
	}
	return "credentials " + extra.Header.Get("Authorization")
}

// client tells callers apart as finely as the request allows. Clients of the older revisions have sessions.
func (r *request) client(ctx context.Context) string {
	name := r.caller(ctx)
	if extra := r.GetExtra(); extra != nil {
		name += "\n" + extra.Header.Get(labelHeader)
	}
	return name
}
