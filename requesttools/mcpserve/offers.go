package mcpserve

// This file serves the prompts and resources of [Options.Servers].

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// notShared keeps a result that may depend on its caller out of shared caches.
var notShared = mcp.Cacheable{CacheScope: "private"}

// OffersChanged tells the clients that listen to list the prompts and resources again. It suits [mcpsource.Options.OffersChanged].
func (s *Server) OffersChanged() {
	if s.opts.Servers != nil {
		// As with tools, the SDK sends the notifications only when its own lists change, which nobody sees.
		s.sdk.AddPrompt(&mcp.Prompt{Name: "unused"}, nil)
		s.sdk.AddResource(&mcp.Resource{URI: "toolcrib:unused"}, nil)
	}
}

// serveOffers answers a request about prompts or resources. The result and the error are nil for any other.
func (s *Server) serveOffers(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
	if s.opts.Servers == nil || !strings.HasPrefix(method, "prompts/") && !strings.HasPrefix(method, "resources/") {
		return nil, nil
	}
	offer, err := s.tools.Offer(ctx, binder.Step{Mode: binder.ModeDispatch})
	if err != nil {
		return nil, err
	}
	servers := s.opts.Servers
	if offer.Visible != nil {
		// The filter knows only tools, and so cannot say what else this caller may see.
		if servers, err = mcpsource.Connect(ctx, nil, nil); err != nil {
			return nil, err
		}
		defer servers.Close()
	}

	r := &request{server: s, method: method}
	switch req := req.(type) {
	case *mcp.ListPromptsRequest:
		return &mcp.ListPromptsResult{Prompts: servers.Prompts(ctx), Cacheable: notShared}, nil
	case *mcp.ListResourcesRequest:
		return &mcp.ListResourcesResult{Resources: servers.Resources(ctx), Cacheable: notShared}, nil
	case *mcp.ListResourceTemplatesRequest:
		return &mcp.ListResourceTemplatesResult{ResourceTemplates: servers.ResourceTemplates(ctx), Cacheable: notShared}, nil
	case *mcp.GetPromptRequest:
		r.incoming, r.state, r.answers = req, req.Params.RequestState, req.Params.InputResponses
		r.asking = func(questions mcp.InputRequestMap, state string) mcp.Result {
			return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{}, InputRequests: questions, RequestState: state}
		}
		return r.fetch(ctx, &mcp.GetPromptParams{Name: req.Params.Name, Arguments: req.Params.Arguments}, func(ctx context.Context) (mcp.Result, error) {
			return servers.GetPrompt(ctx, req.Params.Name, req.Params.Arguments)
		})
	case *mcp.ReadResourceRequest:
		r.incoming, r.state, r.answers = req, req.Params.RequestState, req.Params.InputResponses
		r.asking = func(questions mcp.InputRequestMap, state string) mcp.Result {
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{}, InputRequests: questions, RequestState: state, Cacheable: notShared}
		}
		return r.fetch(ctx, &mcp.ReadResourceParams{URI: req.Params.URI}, func(ctx context.Context) (mcp.Result, error) {
			result, err := servers.ReadResource(ctx, req.Params.URI)
			if err == nil {
				result.Cacheable = notShared
			}
			return result, err
		})
	}
	return nil, nil
}

// fetch serves a request for one prompt or resource. If it needs approval, that is asked as for a call to a tool of
// its server's, which is named for the request's method and has these params as its arguments.
func (r *request) fetch(ctx context.Context, params mcp.Params, get func(context.Context) (mcp.Result, error)) (mcp.Result, error) {
	arguments := plain.JSON(params)
	r.size = len(arguments)
	caller, name := r.asCaller(ctx), strings.ReplaceAll(r.method, "/", "-")
	caller.Approve = func(ctx context.Context, server, _ string) error {
		tools, err := catalog.NewBuilder().Add(server, catalog.Tool{Name: name, Description: r.method, NeedsApproval: true, Handler: notCalled}).Build()
		if err != nil {
			return err
		}
		approved, err := r.approve(ctx, binder.Invocation{Tool: tools.Lookup(server + "/" + name), Arguments: []byte(arguments)})
		if err == nil && !approved {
			return refusal(textDeclined)
		}
		return err
	}
	return r.serve(ctx, func(ctx context.Context) (mcp.Result, error) {
		if r.declined() {
			return nil, refusal(textDeclined)
		}
		ctx, cancel := context.WithTimeout(mcpsource.WithCaller(ctx, caller), r.server.opts.ApprovalTimeout+cmp.Or(r.server.opts.ToolTimeout, defaultFetchTimeout))
		defer cancel()
		result, err := get(ctx)
		if answer, ok := errors.AsType[*jsonrpc.Error](err); ok {
			return nil, clientError{answer}
		} else if err != nil {
			return nil, err
		}
		maps.DeleteFunc(result.GetMeta(), func(key string, _ any) bool { return strings.HasPrefix(key, protocolMetaPrefix) })
		shorten(textsOf(result), r.server.opts.MaxResultBytes)
		return result, r.keep(len(plain.JSON(result)))
	})
}

// textsOf returns the texts in a prompt or a resource.
func textsOf(result mcp.Result) (texts []*string) {
	var resources []*mcp.ResourceContents
	switch result := result.(type) {
	case *mcp.ReadResourceResult:
		resources = result.Contents
	case *mcp.GetPromptResult:
		for _, message := range result.Messages {
			switch block := cmp.Or(message, new(mcp.PromptMessage)).Content.(type) {
			case *mcp.TextContent:
				texts = append(texts, &block.Text)
			case *mcp.EmbeddedResource:
				resources = append(resources, block.Resource)
			}
		}
	}
	// These come last, so that a long attachment does not crowd out a prompt's own words.
	for _, resource := range resources {
		if resource != nil {
			texts = append(texts, &resource.Text)
		}
	}
	return texts
}

// shorten makes texts share a number of bytes. One that does not fit is shortened as a result is, and ends with a note.
func shorten(texts []*string, room int) {
	for _, text := range texts {
		if len(*text) > room {
			*text = binder.Result{Parts: catalog.TextResult(*text).Fit(room).Parts}.Text()
		}
		room = max(0, room-len(*text))
	}
}

func notCalled(context.Context, json.RawMessage) (catalog.Result, error) {
	return catalog.Result{}, errors.ErrUnsupported
}
