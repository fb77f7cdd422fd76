package rawclient

import (
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog/internal/progress"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/secret"
)

// maxQueuedReports bounds the reports that wait for one slow listener. Past it
// the oldest are dropped, so that the listener holds up no other call.
const maxQueuedReports = 256

// maxReportBytes bounds the message of one report.
const maxReportBytes = 4 << 10

// progressRoutes leads a link's progress notifications to the calls that they are about.
type progressRoutes struct {
	lastToken atomic.Int64
	feeds     sync.Map // of token to *progressFeed
}

// A progressFeed queues the reports of one call.
type progressFeed struct {
	token   string
	secrets secret.Set
	reports chan *mcp.ProgressNotificationParams
	// tapped says that we read this call's notifications from the wire. That keeps
	// them ahead of its result, which the SDK's handler does not promise.
	tapped atomic.Bool
}

// open starts passing a call's reports to listen. The call must carry the feed's
// token. Once finish has returned, every report that came has been passed on.
func (r *progressRoutes) open(listen progress.Listener, secrets secret.Set) (feed *progressFeed, finish func()) {
	feed = &progressFeed{
		token:   "call-" + strconv.FormatInt(r.lastToken.Add(1), 10),
		secrets: secrets,
		reports: make(chan *mcp.ProgressNotificationParams, maxQueuedReports),
	}
	r.feeds.Store(feed.token, feed)
	pass := func(report *mcp.ProgressNotificationParams) {
		listen(report.Progress, report.Total, report.Message)
	}
	ended := make(chan struct{})
	go func() {
		for {
			select {
			case report := <-feed.reports:
				pass(report)
			case ended <- struct{}{}:
				return
			}
		}
	}()
	return feed, func() {
		r.feeds.Delete(feed.token)
		<-ended
		for len(feed.reports) > 0 {
			select {
			case report := <-feed.reports:
				pass(report)
			default:
			}
		}
	}
}

func (r *progressRoutes) find(token any) *progressFeed {
	text, _ := token.(string)
	value, _ := r.feeds.Load(text)
	feed, _ := value.(*progressFeed)
	return feed
}

// fromWire takes the parameters of a notification as the server wrote them.
func (r *progressRoutes) fromWire(params gjson.Result) {
	if feed := r.find(params.Get("progressToken").Str); feed != nil {
		feed.add(&mcp.ProgressNotificationParams{Progress: params.Get("progress").Num, Total: params.Get("total").Num, Message: params.Get("message").Str})
	}
}

// fromSDK takes a notification that the SDK has decoded, unless fromWire has seen it.
func (r *progressRoutes) fromSDK(report *mcp.ProgressNotificationParams) {
	if report == nil {
		return
	}
	if feed := r.find(report.ProgressToken); feed != nil && !feed.tapped.Load() {
		feed.add(report)
	}
}

func (f *progressFeed) add(report *mcp.ProgressNotificationParams) {
	report.Message = strings.Clone(plain.Valid(plain.Cut(f.secrets.Hide(report.Message), maxReportBytes)))
	for {
		select {
		case f.reports <- report:
			return
		default:
		}
		select {
		case <-f.reports: // the oldest makes room
		default:
		}
	}
}
