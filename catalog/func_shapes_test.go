package catalog_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

type rawUUID [16]byte

// nullDay is a nullable type with several fields that reads a date by itself, as those of pgx do.
type nullDay struct {
	Time     time.Time
	Infinite bool
	Valid    bool
}

func (*nullDay) Scan(any) error { return nil }

func (d *nullDay) UnmarshalJSON(data []byte) (err error) {
	if d.Valid = string(data) != "null"; d.Valid {
		d.Time, err = time.Parse(`"2006-01-02"`, string(data))
	}
	return err
}

// NullFlag reads both JSON and text, and JSON comes first.
type NullFlag struct{ sql.NullBool }

func (f *NullFlag) UnmarshalText(text []byte) error { return f.UnmarshalJSON(text) }

func (f *NullFlag) UnmarshalJSON(data []byte) error {
	f.Valid = string(data) != "null"
	return json.Unmarshal(data, &f.Bool)
}

func TestANullableTypeThatAlsoReadsTextIsItsValue(t *testing.T) {
	tool := catalog.Func("t", "", func(_ context.Context, in struct{ On NullFlag }) (bool, error) { return in.On.Bool, nil })
	testkit.Equal(t, outcome(t, testkit.Must(catalog.NewBuilder().Add("", tool).Build()).Lookup("t"), `{"On":true}`), "true")
}

// NullSpan has several fields and no methods for JSON.
type NullSpan struct {
	Days, Months int
	Valid        bool
}

func TestNullableTypesAndUUIDsAreReadAsWhatTheyMean(t *testing.T) {
	type row struct {
		Name  sql.NullString            `json:"name"`
		Seats sql.Null[int16]           `json:"seats,omitzero" jsonschema:"minimum=1"`
		Seen  map[string][]sql.NullTime `json:"seen,omitempty"`
		ID    rawUUID                   `json:"id,omitzero"`
		Day   nullDay                   `json:"day,omitzero"`
		Span  NullSpan                  `json:"span,omitzero"`
	}
	var got row
	e := testkit.Must(catalog.NewBuilder().Add("", catalog.Func("t", "", func(_ context.Context, in row) (row, error) {
		got, in.Day = in, nullDay{}
		return in, nil
	})).Build()).Lookup("t")
	const shown = `{"name":"","seats":3,"seen":{"a":["2024-01-02T00:00:00Z"]},"id":"01000000-0000-0000-0000-0000000000ff","span":{"Days":1,"Months":2,"Valid":true}}`
	day := time.Date(2024, 1, 2, 0, 0, 0, 0, time.UTC)

	testkit.Equal(t, outcome(t, e, strings.Replace(shown, `,"Valid":true}`, `},"day":"2024-01-02"`, 1)), shown)
	testkit.Equal(t, got, row{
		Name: sql.NullString{Valid: true}, Seats: sql.Null[int16]{V: 3, Valid: true}, Seen: map[string][]sql.NullTime{"a": {{Time: day, Valid: true}}},
		ID: rawUUID{0: 1, 15: 255}, Day: nullDay{Time: day, Valid: true}, Span: NullSpan{1, 2, true},
	})
	testkit.Equal(t, outcome(t, e, `{"name":null,"seats":null,"day":null,"id":""}`), `{"name":null}`)
	testkit.Equal(t, got, row{})
	testkit.Contains(t, outcome(t, e, `{"name":{"String":"a"}}`), "got object, want string")
	testkit.Contains(t, outcome(t, e, `{"name":null,"seats":0}`), "minimum")
	testkit.Contains(t, outcome(t, e, `{"name":null,"id":"42"}`), `"42" is not a UUID`)
}

// read returns what a model reads when a function returns out and err.
func read(t *testing.T, b *catalog.Builder, out any, err error) string {
	t.Helper()
	tool := catalog.Func("t", "", func(context.Context, struct{}) (any, error) { return out, err })
	result, got := testkit.Must(b.Add("", tool).Build()).Lookup("t").Call(t.Context(), json.RawMessage("{}"))
	if err != nil && (!errors.Is(got, err) || got.Error() != err.Error()) {
		t.Errorf("the app gets %v, want %v", got, err)
	}
	if shown, ok := errors.AsType[*catalog.ToolError](got); ok {
		return shown.Error()
	} else if got != nil {
		return "hidden"
	}
	var texts []string
	for _, part := range result.Parts {
		texts = append(texts, part.Text)
	}
	return fmt.Sprint(result.IsError, texts)
}

type rowCount struct{ rows int64 }

func (c rowCount) RowsAffected() int64 { return c.rows }

func TestAResultThatIsNotPlainDataIsReadForWhatItHolds(t *testing.T) {
	type page struct {
		Header  http.Header
		Cookies []*http.Cookie
		Body    any
	}
	type created struct {
		*http.Response
		ID int `json:"id"`
	}
	type listed struct {
		Raw     *http.Response
		Headers map[string][]string
		Names   []string
	}
	type Response struct {
		Raw         *http.Response
		Data, Token string
	}
	cookie := http.Header{"Set-Cookie": {"hunter2"}}
	forbidden := &http.Response{StatusCode: 403, Header: cookie, Body: io.NopCloser(strings.NewReader("no access for token=hunter2"))}
	for want, out := range map[string]any{
		`false [[{"Cookies":[],"Body":{"1":{"Cookies":null,"Body":7}}}]]`: []page{{cookie, []*http.Cookie{{Value: "hunter2"}}, map[int]*page{1: {Header: cookie, Body: 7}}}},
		`true [HTTP 403 no access for token=[hidden]]`:                    struct{ *http.Response }{forbidden},
		`false [HTTP 201 {"id":7}]`:                                       created{&http.Response{StatusCode: 201, Header: cookie}, 7},
		`false [HTTP 200 {"Names":["a"]}]`:                                listed{&http.Response{StatusCode: 200}, cookie, []string{"a"}},
		`false [HTTP 200 {"Data":"a"}]`:                                   Response{&http.Response{StatusCode: 200}, "a", "hunter2"},
		`false [{"items":["a","b"]}]`:                                     slices.Values([]string{"a", "b"}),
		`false [{"rows_affected":2}]`:                                     rowCount{2},
	} {
		testkit.Equal(t, read(t, catalog.NewBuilder(), out, nil), want)
	}
}

type statusError struct {
	StatusCode int
	Message    string
}

func (e statusError) Error() string { return "https://example.com/?key=hunter2: " + e.Message }

func TestAModelReadsAServicesStatusAndNothingElseOfAnError(t *testing.T) {
	notFound := fmt.Errorf("looking up: %w", statusError{404, "no table users"})
	for err, want := range map[error]string{
		notFound: "The service answered HTTP 404 Not Found.",
		errors.Join(io.EOF, &statusError{StatusCode: 422}):                    "The service answered HTTP 422 Unprocessable Entity.",
		errors.New("GET /x?key=hunter2: 409 Conflict"):                        "The service answered HTTP 409 Conflict.",
		errors.New("unexpected status code: 429"):                             "The service answered HTTP 429 Too Many Requests.",
		errors.New("rpc error: code = NotFound desc = no table users"):        "The service answered NotFound.",
		fmt.Errorf("db.internal: %w", sql.ErrNoRows):                          "Nothing was found.",
		catalog.Errorf("Try another name. (%w)", errors.New("404 Not Found")): "Try another name. (404 Not Found)",
		fmt.Errorf("%w: %w", catalog.ErrOutcomeUnknown, notFound):             "hidden",
		errors.New("read 404 Bytes of secret_table"):                          "hidden",
		errors.New("secret_table"):                                            "hidden",
	} {
		testkit.Equal(t, read(t, catalog.NewBuilder(), nil, err), want, err.Error())
	}
	own := catalog.NewBuilder().ShowErrorsFunc(func(err error) string { return fmt.Sprint(err == notFound) }) //nolint:errorlint // it must be that very error
	testkit.Equal(t, read(t, own, nil, notFound), "true")
}

func TestFuncTellsSearchWhichIDsItReturns(t *testing.T) {
	type card struct {
		Valid  bool
		ListID int `json:"list_id"`
		Owners []*struct{ ID, Name string }
	}
	tool := catalog.Func("t", "", func(context.Context, struct{}) ([]card, error) { return nil, nil })
	testkit.Equal(t, tool.Returns, []string{"list_id", "Owners.ID"})
}
