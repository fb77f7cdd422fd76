package rawclient

import (
	"context"
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The methods that [Link.Send] takes.
const (
	CallTool      = "tools/call"
	ListPrompts   = "prompts/list"
	GetPrompt     = "prompts/get"
	ListResources = "resources/list"
	ListTemplates = "resources/templates/list"
	ReadResource  = "resources/read"
)

const (
	methodDiscover    = "server/discover"
	methodListen      = "subscriptions/listen"
	methodListTools   = "tools/list"
	methodElicit      = "elicitation/create"
	methodListChanged = "notifications/tools/list_changed"
	methodProgress    = "notifications/progress"
)

// ErrDeaf means that a connection still takes calls, but no longer hears of changes.
var ErrDeaf = errors.New("the stream of changes ended")

// newClient returns the SDK's client for this link, with our amendments.
func (l *Link) newClient() *mcp.Client {
	client := mcp.NewClient(&mcp.Implementation{Name: "toolcrib", Version: "1"}, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{Elicitation: l.to.Elicitation},
		// The SDK would retry a call with no pause, and give up within milliseconds.
		MultiRoundTrip:             &mcp.MultiRoundTripOptions{Disabled: true},
		ToolListChangedHandler:     func(context.Context, *mcp.ToolListChangedRequest) { l.changed() },
		PromptListChangedHandler:   func(context.Context, *mcp.PromptListChangedRequest) { l.to.OffersChanged() },
		ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { l.to.OffersChanged() },
		ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
			l.progress.fromSDK(req.Params)
		},
	})
	client.AddSendingMiddleware(l.sending)
	client.AddReceivingMiddleware(l.receiving)
	return client
}

func (l *Link) sending(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if t, tapped := tapOf(ctx); tapped && t.method != method {
			// The SDK may list tools in the middle of a call. That list is not the call's result.
			return next(withoutTap(ctx), method, req)
		}
		switch method {
		case methodDiscover:
			// Some older servers never answer it. The SDK then tries initialize.
			var cancel context.CancelFunc
			ctx, cancel = l.Within(ctx, l.to.StartTimeout/3)
			defer cancel()
		case methodListen:
			result, err := next(ctx, method, req)
			l.subscriptionEnded(err)
			return result, err
		case methodListTools:
			return l.sendListRequest(ctx, next, req)
		}
		result, err := next(ctx, method, req)
		if err == nil {
			keepOutOfCache(result)
		}
		return result, err
	}
}

// keepOutOfCache stops the SDK from answering a later request with this result. We
// ask only with cause, and the next request may be another user's.
func keepOutOfCache(result mcp.Result) {
	switch result := result.(type) {
	case *mcp.ListToolsResult:
		result.TTLMs = 0
	case *mcp.ListPromptsResult:
		result.TTLMs = 0
	case *mcp.ListResourcesResult:
		result.TTLMs = 0
	case *mcp.ListResourceTemplatesResult:
		result.TTLMs = 0
	case *mcp.ReadResourceResult:
		result.TTLMs = 0
	}
}

func (l *Link) receiving(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		switch params := req.GetParams().(type) {
		case *mcp.SubscriptionsAcknowledgedParams:
			l.subscriptionBegan(params != nil && params.Notifications.ToolsListChanged)
		case *mcp.ElicitParams:
			if l.to.Elicitation != nil {
				return l.answerRequest(ctx, req)
			}
		}
		return next(ctx, method, req)
	}
}

// awaitSubscription waits until the server has agreed to announce changes. The
// SDK asks for that in the background, and a change that fell between our first
// listing and the server's agreement would never be announced.
func (l *Link) awaitSubscription() {
	hello := l.session.InitializeResult()
	if l.conn == nil || !l.Offers(methodListTools) || !hello.Capabilities.Tools.ListChanged || hello.ProtocolVersion <= lastHandshakeVersion {
		return
	}
	select {
	case <-l.subscriptionAnswered:
	case <-l.ctx.Done():
	case <-time.After(grace):
	}
	l.listingBegan.Store(true)
}

func (l *Link) subscriptionBegan(announcesChanges bool) {
	l.subscribed.Store(announcesChanges)
	if l.listingBegan.Load() {
		l.changed() // we gave up waiting, and so may have missed a change
	}
	signal(l.subscriptionAnswered)
}

// subscriptionEnded has the link replaced, since the SDK does not subscribe again.
func (l *Link) subscriptionEnded(err error) {
	// On a single stream, an error means that the whole connection is gone, and
	// the session reports that with its real cause.
	if l.subscribed.Load() && (err == nil || !l.singleStream) {
		l.lose(ErrDeaf)
	}
	signal(l.subscriptionAnswered)
}
