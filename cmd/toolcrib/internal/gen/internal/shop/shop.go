// Package shop has the signatures that people write. The generator's tests
// compare its generated file with a fresh one, and call the tools in it.
package shop

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"time"
)

//go:generate go run github.com/toolcrib/toolcrib/cmd/toolcrib gen --out tools_gen.go .

// ErrNotFound says that an order does not exist.
var ErrNotFound = errors.New("no such order")

// Status is an enum of strings.
type Status string

// The statuses of an order.
const (
	Open    Status = "open"
	Shipped Status = "shipped"
	Held    Status = "held, for review"
)

// Priority is an enum of numbers.
type Priority int

// The priorities of an order.
const (
	Low Priority = iota + 1
	High
	priorityEnd
)

// Wrapping is a set of flags, and so no enum.
type Wrapping uint8

// The ways to wrap an order.
const (
	Paper Wrapping = 1 << iota
	Ribbon
)

// An Order is a request and a result.
type Order struct {
	ID     int    `json:"id,omitempty" jsonschema:"-"`
	Status Status `json:"status,omitempty" jsonschema:"default=open"`
	// Lines say what was bought; give at least `one`.
	Lines    []*Line  `json:"lines,omitempty"`
	Priority Priority `json:"priority,omitempty"` // How soon to pack it.
	Wrapping Wrapping `json:"wrapping,omitempty"`
}

// A Line holds more lines if it is a bundle.
type Line struct {
	SKU   string          `json:"sku" jsonschema:"The article's number"`
	Parts map[string]Line `json:"parts,omitempty"`
}

// Paging and Cursor both have a page.
type Paging struct {
	Page int `url:"page,omitempty"`
}

// Cursor is embedded through a pointer.
type Cursor struct {
	Page string `url:"page,omitempty"`
}

// ListOptions has no json tags.
type ListOptions struct {
	Paging
	*Cursor
	Statuses []Status
	// MaxAge leaves out older orders.
	MaxAge   time.Duration
	Progress func(done int)
}

// A Response tells how an answer came.
type Response struct{ *http.Response }

// A Refusal is an error with a type of its own.
type Refusal struct{ Reason string }

func (r *Refusal) Error() string { return r.Reason }

// A Store records what it is asked.
type Store struct{ Calls []string }

func (s *Store) record(format string, args ...any) {
	s.Calls = append(s.Calls, fmt.Sprintf(format, args...))
}

// GetOrder returns an order by its number.
//
//toolcrib:tool readonly tags=orders
func (s *Store) GetOrder(ctx context.Context, id int) (*Order, error) {
	if id != 7 {
		return nil, fmt.Errorf("querying db.internal: %w", ErrNotFound)
	}
	return &Order{ID: id, Status: Open}, ctx.Err()
}

// Place places an order.
//
// API docs: https://example.com/orders
//
//toolcrib:tool approval name=place_order
func (s *Store) Place(_ context.Context, order *Order) (*Order, *Response, error) {
	return order, &Response{&http.Response{Header: http.Header{"Set-Cookie": {"secret"}}}}, nil
}

// List lists a customer's orders.
//
//toolcrib:tool readonly
func (s *Store) List(customer string, opts *ListOptions) (orders []Order, total int, err error) {
	if opts != nil {
		s.record("%s %d %q %v %v", customer, opts.Paging.Page, opts.Cursor.Page, opts.Statuses, opts.MaxAge)
	}
	return []Order{{ID: 7}}, 1, nil
}

// Tag adds labels to an order.
//
//toolcrib:tool
func (s *Store) Tag(
	id int, // The order's number.
	labels ...string,
) {
	s.record("%d %q", id, labels)
}

// Cancel cancels an order.
//
//toolcrib:tool needs=List,crm/find_customer
func (s *Store) Cancel(_ context.Context, id int, reason *string, _ ...func(*Store)) *Refusal {
	if reason == nil || *reason == "" {
		return &Refusal{fmt.Sprintf("order %d needs a reason", id)}
	}
	return nil
}

// Numbers is like [List], and gives only the first n numbers.
//
//toolcrib:tool readonly
func (s *Store) Numbers(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 1; i <= n && yield(i); i++ {
			s.record("%d", i)
		}
	}
}

// Export cannot be a tool.
//
//toolcrib:tool
func (s *Store) Export(w io.Writer) error {
	_, err := fmt.Fprint(w, s.Calls)
	return err
}

// Purge is not marked.
func (s *Store) Purge() { s.Calls = nil }

// A Mailer is an interface whose parameters have no names.
type Mailer interface {
	// Notify tells a customer of a new status.
	//
	//toolcrib:tool
	Notify(context.Context, string, Status) error
}

// TrackingURL returns the page that tracks a parcel.
//
//toolcrib:tool readonly
func TrackingURL(carrier *url.URL, parcelIDs []string) *url.URL {
	return carrier.JoinPath(parcelIDs...)
}
