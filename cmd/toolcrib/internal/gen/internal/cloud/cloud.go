// Package cloud has the shapes of real API clients and of code that sqlc writes, without a network or database.
package cloud

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// A Client holds its services in fields, whose types cannot be named from outside.
type Client struct {
	Servers *serverService
	Chat    chatService
	Rows    *rowService
	Pets    petService
	HTTP    *http.Client
}

// New returns a client whose services write to log what they would send.
func New(log *[]string) *Client {
	s := service{log}
	return &Client{Servers: &serverService{s}, Chat: chatService{s}, Rows: &rowService{s}, Pets: petService{s}}
}

type (
	service       struct{ log *[]string }
	serverService struct{ service }
	chatService   struct{ service }
	rowService    struct{ service }
)

func (s service) send(values ...any) {
	*s.log = append(*s.log, fmt.Sprintf("%#v", values)[len("[]interface {}"):])
}

// A Server is a record, of which most methods read only a part.
type Server struct {
	ID      int64
	Name    string
	Created time.Time
	Image   *Image
}

// An Image is found by its ID or its name.
type Image struct {
	ID   int64
	Name string
	Size int
}

// A Response embeds net/http's, and has its paging further down.
type Response struct {
	*http.Response
	Links *struct{ Next string }
}

func answer(status int) *Response { return &Response{Response: &http.Response{StatusCode: status}} }

// An Error is what the API says of a bad request.
type Error struct {
	Response *Response
	Message  string
}

func (e *Error) Error() string { return "GET https://example.com/?key=hunter2: " + e.Message }

func missing(holder any, field string) error { return fmt.Errorf("%T lacks %s", holder, field) }

// Images returns the first page of images.
func (s *serverService) Images() ([]*Image, *Response, error) {
	response := answer(http.StatusOK)
	response.Links = &struct{ Next string }{"https://example.com/images?key=hunter2&page=2"}
	return []*Image{{ID: 1}}, response, nil
}

// Get gives no error for a server that does not exist.
func (s *serverService) Get(id int64) (*Server, *Response, error) {
	if id != 1 {
		return nil, answer(http.StatusNotFound), nil
	}
	return &Server{ID: 1, Name: "web"}, answer(http.StatusOK), nil
}

// Exists turns a 404 into its answer.
func (s *serverService) Exists(int64) (bool, *Response, error) {
	return false, answer(http.StatusNotFound), nil
}

// Delete leaves it to its caller to look at the status.
func (s *serverService) Delete(status int) (*Response, error) { return answer(status), nil }

// Resize fails with the status that it is given.
func (s *serverService) Resize(status int) error {
	return fmt.Errorf("resizing: %w", &Error{answer(status), "the size is unknown"})
}

type action struct{ Target *Server }

func (s *serverService) act(name string, a action) { s.send(name, a.Target.ID) }

// Reboot reads only the ID, two calls away.
func (s *serverService) Reboot(server *Server) error {
	if server == nil {
		return missing(server, "a value")
	}
	s.act("reboot", action{Target: server})
	return nil
}

// Replace hands the whole server to code that cannot be followed.
func (s *serverService) Replace(server *Server) { s.send(fmt.Sprint(*server)[:6]) }

// Snapshot is like Replace, and is narrowed with --only.
func (s *serverService) Snapshot(server *Server) { s.send(fmt.Sprint(*server)[:2]) }

// CreateOpts has fields that the code demands.
type CreateOpts struct {
	Name     string
	Image    *Image
	UserData string
}

func (o CreateOpts) validate() error {
	if o.Name == "" || o.Image == nil {
		return missing(o, "a name or image")
	}
	if o.Image.ID == 0 && o.Image.Name == "" {
		return errors.New("the image is empty")
	}
	return nil
}

// Create makes a server.
func (s *serverService) Create(opts CreateOpts) error {
	if err := opts.validate(); err != nil {
		return err
	}
	s.send(opts.Name, opts.Image.ID, opts.Image.Name, opts.UserData)
	return nil
}

// A RequestOption is about how a request travels.
type RequestOption func(*http.Request) *http.Request

// WithContext is how a method without that parameter is cancelled.
func WithContext(ctx context.Context) RequestOption {
	return func(r *http.Request) *http.Request { return r.WithContext(ctx) }
}

// Project takes a number or a path.
func (s *serverService) Project(pid any, options ...RequestOption) { s.send(pid, len(options)) }

// Zone takes only wide numbers.
func (s *serverService) Zone(zone any) (ok bool) {
	_, ok = zone.(int64)
	return ok
}

// A Cursor fetches names one by one.
type Cursor struct {
	left int
	err  error
}

// Next moves to the next name.
func (c *Cursor) Next() bool { c.left--; return c.left >= 0 }

// Current returns the name.
func (c *Cursor) Current() any { return c.left }

// Err returns what stopped the cursor.
func (c *Cursor) Err() error { return c.err }

// An Iter has nothing that JSON shows.
type Iter struct{ *Cursor }

// List returns a cursor over five numbers, or one that has failed.
func (s *serverService) List(limit *int, status int) *Iter { //nolint:revive // The generator reads the parameter's name.
	if status != http.StatusOK {
		return &Iter{&Cursor{err: &Error{answer(status), "bad key hunter2"}}}
	}
	return &Iter{&Cursor{left: 5}}
}

// A Pager cannot be read by any rule.
type Pager struct{ Names []string }

// Next fetches a page.
func (p Pager) Next(context.Context) (Pager, error) { return p, nil }

// Pages is refused.
func (s *serverService) Pages() Pager { return Pager{} }

// A PingRequest is as protobuf writes an empty message.
type PingRequest struct{ sizeCache int32 }

// Ping takes nothing.
func (s *serverService) Ping(_ context.Context, in *PingRequest) { s.send(in.sizeCache) }

// UploadInput is of no use without its body.
type UploadInput struct {
	// This member is required.
	Key  *string
	Body io.Reader
}

// Upload is refused.
func (s *serverService) Upload(UploadInput) {}

// A MsgOption is the only way to give a message its text.
type MsgOption func(*string)

// MsgOptionText gives the text.
func MsgOptionText(text string) MsgOption { return func(s *string) { *s = text } }

// Post is refused.
func (chatService) Post(_ string, _ ...MsgOption) {}

// HistoryParameters has fields that the code can do without.
type HistoryParameters struct {
	Channel string
	Limit   int
}

// History reads a channel. For more, see HistoryContext.
func (s chatService) History(*HistoryParameters) error { return errors.New("it has no context") }

// HistoryContext is History with a context.
func (s chatService) HistoryContext(_ context.Context, params *HistoryParameters) error {
	if params.Limit != 0 {
		s.send(params.Limit)
	}
	if params.Channel != "general" {
		return errors.New("channel_not_found")
	}
	return nil
}

// SendInput says in its comments what it needs.
type SendInput struct {
	// Where to send it.
	//
	// This member is required.
	QueueURL *string
	// It is required if the queue keeps order.
	Group *string
	Delay int32
}

// Send sends a message.
func (s chatService) Send(in *SendInput) { s.send(fmt.Sprint(in != nil)) }

// A Plan is an enum of the database.
type Plan string

// The plans.
const (
	Free Plan = "free"
	Pro  Plan = "pro"
)

// NullPlan is a plan or NULL.
type NullPlan struct {
	Plan  Plan
	Valid bool
}

// NullWait holds a value that needs converting.
type NullWait struct {
	Wait  time.Duration
	Valid bool
}

// UpdateParams are the arguments of a statement.
type UpdateParams struct {
	ID     int64
	Active bool
	Tags   []string
	VAT    sql.NullString
	Plan   NullPlan
	Note   *string
}

func (s *rowService) exec(_ string, values ...any) { s.send(values[:5]...) }

// Update writes every column.
func (s *rowService) Update(arg UpdateParams) sql.NullString {
	s.exec("UPDATE", arg.ID, arg.Active, arg.Tags, arg.VAT, arg.Plan, arg.Note)
	return arg.VAT
}

// Pause takes a nullable value that needs converting.
func (s *rowService) Pause(_ int, wait NullWait) { s.send(wait) }
