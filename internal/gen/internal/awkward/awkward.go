// Package awkward stands for a package that someone else owns, with the names
// and types that are hardest on generated code.
package awkward

import (
	"context"
	"encoding/json"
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
