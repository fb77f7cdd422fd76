package mcpsource

import (
	"context"
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	methodDiscover    = "server/discover"
	methodListen      = "subscriptions/listen"
	methodListTools   = "tools/list"
	methodCallTool    = "tools/call"
	methodListChanged = "notifications/tools/list_changed"
	methodProgress    = "notifications/progress"
)

// errDeaf means that a connection still takes calls, but no longer hears of changes.
var errDeaf = errors.New("the stream of changes ended")

// newClient returns the SDK's client for this link, with our amendments.
func (l *link) newClient(discoverLimit time.Duration) *mcp.Client {
	client := mcp.NewClient(&mcp.Implementation{Name: "toolcrib", Version: "1"}, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{},
		// The SDK would retry a call with no pause, and give up within milliseconds.
		MultiRoundTrip:         &mcp.MultiRoundTripOptions{Disabled: true},
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { l.changed() },
		ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
			l.progress.fromSDK(req.Params)
		},
	})
	client.AddSendingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if t, tapped := tapOf(ctx); tapped && t.method != method {
				// The SDK may list tools in the middle of a call. That list is not the call's result.
				return next(withoutTap(ctx), method, req)
			}
			switch method {
			case methodDiscover:
				// Some older servers never answer it. The SDK then tries initialize.
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, discoverLimit)
				defer cancel()
			case methodListen:
				result, err := next(ctx, method, req)
				l.subscriptionEnded(err)
				return result, err
			case methodListTools:
				return l.sendListRequest(ctx, next, req)
			}
			return next(ctx, method, req)
		}
	})
	client.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if ack, ok := req.GetParams().(*mcp.SubscriptionsAcknowledgedParams); ok {
				l.subscriptionBegan(ack != nil && ack.Notifications.ToolsListChanged)
			}
			return next(ctx, method, req)
		}
	})
	return client
}

// awaitSubscription waits until the server has agreed to announce changes. The
// SDK asks for that in the background, and a change that fell between our first
// listing and the server's agreement would never be announced.
func (l *link) awaitSubscription() {
	hello := l.session.InitializeResult()
	if l.conn == nil || !offersTools(l.session) || !hello.Capabilities.Tools.ListChanged || hello.ProtocolVersion <= lastHandshakeVersion {
		return
	}
	select {
	case <-l.subscriptionAnswered:
	case <-l.ctx.Done():
	case <-time.After(grace):
	}
	l.listingBegan.Store(true)
}

func (l *link) subscriptionBegan(announcesChanges bool) {
	l.subscribed.Store(announcesChanges)
	if l.listingBegan.Load() {
		l.changed() // we gave up waiting, and so may have missed a change
	}
	signal(l.subscriptionAnswered)
}

// subscriptionEnded has the link replaced, since the SDK does not subscribe again.
func (l *link) subscriptionEnded(err error) {
	// On a single stream, an error means that the whole connection is gone, and
	// the session reports that with its real cause.
	if l.subscribed.Load() && (err == nil || !l.singleStream) {
		l.lose(errDeaf)
	}
	signal(l.subscriptionAnswered)
}
