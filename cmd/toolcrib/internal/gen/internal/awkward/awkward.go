// Package awkward stands for a package that someone else owns, with the names
// and types that are hardest on generated code.
package awkward

import (
	"context"
	"encoding/json"
	"io"
	"math/big"
	"net/http"
	"strings"
	"sync"
	"time"
)

// Cents has an UnmarshalJSON that reads whole dollars, which no schema would show.
type Cents int64

// UnmarshalJSON reads dollars.
func (c *Cents) UnmarshalJSON(data []byte) error {
	err := json.Unmarshal(data, (*int64)(c))
	*c *= 100
	return err
}

// Tree holds nothing but itself.
type Tree map[string]Tree

// Quantity has constants, and is no enum.
type Quantity int

// The limits of a quantity.
const (
	MinQuantity Quantity = 1
	MaxQuantity Quantity = 99
)

type audit struct{ Actor string }

// Page is generic.
type Page[T any] struct{ Items []T }

// Items is a named slice of structs.
type Items []Page[Quantity]

// Everything has a field of each awkward kind.
type Everything struct {
	audit
	Price  *Cents
	Tree   Tree
	Nested map[int][]Items
	Inline *struct{ Waits []time.Duration }
	Serial int64 `json:"serial,omitempty,string"`
	Raw    json.RawMessage
	Client *http.Client
}

type receipt struct{ Number int }

// Client embeds a lock, whose methods must not become tools.
type Client struct{ sync.Mutex }

// Echo returns what it is given.
func (*Client) Echo(in Everything) Everything { return in }

// GetClashes has parameters that are named like the generated code's own variables.
func (*Client) GetClashes(in, err, service string, _ context.Context, catalog *big.Int) (string, bool) { //nolint:revive // the context is out of place on purpose
	return strings.Join([]string{in, err, service, catalog.String()}, " "), true
}

// ListIDs returns a type that other packages cannot name.
func (*Client) ListIDs() []receipt { return []receipt{{1}} } //nolint:revive // unexported on purpose

// File takes a type that other packages cannot name.
func (*Client) File(receipt) {}

// Watch returns a channel.
func (*Client) Watch() <-chan int { return nil }

// Wipe is left out with --skip.
func (*Client) Wipe() {}

func (*Client) String() string { return "client" }

// First has a type parameter.
func First[T any](items []T) T { return items[0] }

// Uptime returns a duration.
func Uptime() time.Duration { return 90 * time.Second }

// Latency returns a duration among several values.
func Latency() (slowest time.Duration, calls int) { return time.Second, 2 }

// A UserID has constants, and is no enum.
type UserID string

// The users that always exist.
const (
	Root   UserID = "root"
	Nobody UserID = "nobody"
)

// Search has flags with a space between them, which are no description.
type Search struct {
	User UserID `json:"user"`
	Page int    `json:"page" jsonschema:"optional, nullable"`
}

// A PageResponse has the only sign that there are more pages.
type PageResponse struct {
	NextPage int
	NextLink string
}

// Logins returns one of two pages.
func Logins(search Search) ([]UserID, *PageResponse, error) {
	if search.Page == 2 {
		return []UserID{Root}, new(PageResponse), nil
	}
	return []UserID{search.User}, &PageResponse{NextPage: 2, NextLink: "/?key=secret"}, nil
}

// Fetch leaves it to its caller to look at the status.
func Fetch(status int) (*http.Response, error) {
	return &http.Response{StatusCode: status, Header: http.Header{"Set-Cookie": {"secret"}}, Body: io.NopCloser(strings.NewReader("the body"))}, nil
}

// A Fetched holds a whole response beside its answer.
type Fetched struct{ HTTPResponse *http.Response }

// FetchParsed returns values that may hold credentials.
func FetchParsed() []Fetched { return nil }

// Check returns errors as its answer.
func Check() []error { return nil }

// A WebContext is a framework's context, which is no data.
type WebContext struct {
	context.Context //nolint:containedctx // as frameworks do
	Keys            map[string]any
}

// Handle takes a framework's context.
func Handle(*WebContext) {}
