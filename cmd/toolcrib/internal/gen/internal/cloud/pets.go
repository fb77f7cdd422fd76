package cloud

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// This file has the shapes of clients that are generated from an API's document, and of those that say little in their errors.

type petService struct{ service }

// Token would hand a model the client's key.
func (c *Client) Token() string { return "hunter2" }

// UseProxy would let a model send the key elsewhere.
func (c *Client) UseProxy(string) error {
	c.HTTP = new(http.Client)
	return nil
}

// UseTimeout would let a model change every later call.
func (c *Client) UseTimeout(wait time.Duration) error {
	c.HTTP.Timeout = wait
	return nil
}

// An OptWait is sent only if its flag is set.
type OptWait struct {
	Value time.Duration
	Set   bool
}

// NewOptWait returns a wait that is set.
func NewOptWait(wait time.Duration) OptWait { return OptWait{wait, true} }

// A Nullable has its value under true.
type Nullable[T any] map[bool]T

// NewNullableWithValue returns a value that is not null.
func NewNullableWithValue[T any](value T) Nullable[T] { return Nullable[T]{true: value} }

// A PetChange has a list without omitempty, so that an empty one can be sent.
type PetChange struct {
	Wait OptWait        `json:"wait"`
	Plan Nullable[Plan] `json:"plan,omitempty"`
	Name string         `json:"name,omitempty"`
	Age  int            `json:"age,omitempty"`
	Tags []string       `json:"tags"`
}

// Change changes a pet.
func (s petService) Change(change PetChange) {
	s.send(change.Wait, change.Plan[true], change.Tags == nil)
}

// A Page is filled in by the client, if the caller gives none.
type Page struct {
	Pages int `json:"pages"`
}

// FindOptions can do without a page.
type FindOptions struct{ *Page }

// A Listing tells only how many pets there are in all.
type Listing struct {
	*http.Response
	Total int
}

// Find returns one of two pets.
func (petService) Find(FindOptions) ([]string, *Listing, error) {
	return []string{"Rex"}, &Listing{answer(http.StatusOK).Response, 2}, nil
}

// Adopt says only whether it worked.
func (petService) Adopt(status int) (bool, *Response, error) { return false, answer(status), nil }

// Feed makes a plain error of the API's complaint, and leaves the body unread.
func (petService) Feed(complaint, body string) (*Response, error) {
	r := answer(http.StatusUnprocessableEntity)
	r.Body, r.Request = io.NopCloser(strings.NewReader(body)), &http.Request{URL: new(url.URL), Header: http.Header{"Authorization": {"token hunter2"}}}
	return r, errors.New(complaint)
}

// A FormError lists what is wrong.
type FormError struct {
	StatusCode int
	APIError   struct{ Errors map[string]string }
}

func (FormError) Error() string { return "hunter2" }

// Name fails for two reasons.
func (petService) Name() error {
	e := FormError{StatusCode: http.StatusBadRequest}
	e.APIError.Errors = map[string]string{"name": "too short", "age": "missing"}
	return e
}

// A WeighResponse has the body both as it came and parsed.
type WeighResponse struct {
	Body         []byte
	HTTPResponse *http.Response
	JSON200      *int
}

// Weigh gives no error for any status.
func (petService) Weigh(status int) (*WeighResponse, error) {
	return &WeighResponse{Body: []byte("7"), HTTPResponse: answer(status).Response}, nil
}

type (
	// A WalkRes is one of the replies of Walk.
	WalkRes interface{ walkRes() }
	// WalkNoContent is a success.
	WalkNoContent struct{}
	// WalkNotFound is a refusal that only its name tells.
	WalkNotFound struct{}
	// A WalkDefault is any other reply.
	WalkDefault struct {
		StatusCode int
		Response   struct{ Message string }
	}
)

func (*WalkNoContent) walkRes() {}
func (*WalkNotFound) walkRes()  {}
func (*WalkDefault) walkRes()   {}

// Walk returns its refusals as values.
func (petService) Walk(status int) (WalkRes, error) {
	switch status {
	case http.StatusNoContent:
		return new(WalkNoContent), nil
	case http.StatusNotFound:
		return new(WalkNotFound), nil
	}
	return &WalkDefault{status, struct{ Message string }{"it rains"}}, nil
}

// A Photo has its content in a stream.
type Photo struct {
	Size int
	Body io.ReadCloser
}

// Photo is refused.
func (petService) Photo() (*Photo, error) { return new(Photo), nil }

// A Delivery is a record of an earlier request, whose status is data.
type Delivery struct {
	StatusCode int
	Response   string
	ID         int
}

// Delivery returns one that failed.
func (petService) Delivery() (Delivery, error) {
	return Delivery{http.StatusBadGateway, "down", 1}, nil
}
