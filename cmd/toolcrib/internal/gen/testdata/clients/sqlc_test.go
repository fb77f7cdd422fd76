package proof

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"io"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/toolcrib/toolcrib/catalog"

	"example.com/proof/authors"
	books "example.com/proof/books"
	sqlite "example.com/proof/sqlite"
)

// A database stands in for a driver of database/sql, and for pgx. It keeps the values of a statement as
// a driver would get them, and answers with one row, which an exchange gives as a JSON list.
type database struct {
	driver.Conn
	driver.Connector
	authors.DBTX
	exchange exchange
	values   []any
}

func (d *database) expect(e exchange) { d.exchange, d.values = e, nil }
func (d *database) received() string  { return string(must(json.Marshal(d.values))) }

func (d *database) Connect(context.Context) (driver.Conn, error) { return d, nil }
func (d *database) Close() error                                 { return nil }

func (d *database) QueryContext(_ context.Context, _ string, values []driver.NamedValue) (driver.Rows, error) {
	for _, v := range values {
		d.values = append(d.values, v.Value)
	}
	return d.row(), nil
}

func (d *database) ExecContext(ctx context.Context, statement string, values []driver.NamedValue) (driver.Result, error) {
	_, err := d.QueryContext(ctx, statement, values)
	return driver.RowsAffected(1), err
}

func (d *database) QueryRow(_ context.Context, _ string, values ...any) pgx.Row {
	for _, v := range values {
		if valuer, ok := v.(driver.Valuer); ok {
			v = must(valuer.Value())
		}
		d.values = append(d.values, v)
	}
	return d.row()
}

func (d *database) row() *row {
	r := &row{conflict: d.exchange.status == 409}
	if d.exchange.reply != "" {
		must(0, json.Unmarshal([]byte(d.exchange.reply), &r.columns))
	}
	return r
}

type row struct {
	columns  []json.RawMessage
	conflict bool
}

func (r *row) Columns() []string { return make([]string, len(r.columns)) }
func (r *row) Close() error      { return nil }

func (r *row) Next(values []driver.Value) error {
	if r.columns == nil {
		return io.EOF
	}
	return r.Scan(&values[0], &values[1], &values[2])
}

func (r *row) Scan(targets ...any) error {
	switch {
	case r.conflict:
		return &pgconn.PgError{Code: "23505", Message: "duplicate key", Detail: key}
	case r.columns == nil:
		return pgx.ErrNoRows
	}
	for i, target := range targets {
		must(0, json.Unmarshal(r.columns[i], target))
	}
	return nil
}

func TestSqlc(t *testing.T) {
	d := new(database)
	db := sql.OpenDB(d)
	defer db.Close()
	for created, tools := range map[string][]catalog.Tool{
		`{"rows_affected":1}`:              sqlite.QueriesTools(sqlite.New(db)),
		`{"ID":1,"Name":"Ann","Bio":null}`: authors.QueriesTools(authors.New(d)),
	} {
		check(t, d, tools,
			exchange{tool: "queries_create_author", arguments: `{"Name":"Ann","Bio":"Poet"}`, reply: `[1,"Ann","Poet"]`, sent: all(`["Ann","Poet"]`)},
			exchange{tool: "queries_create_author", arguments: `{"Name":"Ann","Bio":null}`, reply: `[1,"Ann",null]`, sent: all(`["Ann",null]`), reads: all(created)},
			exchange{tool: "queries_create_author", arguments: `{"Bio":"Poet"}`, failed: true, reads: all("missing property 'Name'")},
			exchange{tool: "queries_get_author", arguments: `{"id":1}`, reply: `[1,"Ann","Poet"]`, sent: all("[1]"), reads: all(`{"ID":1,"Name":"Ann","Bio":"Poet"}`)},
			exchange{tool: "queries_get_author", arguments: `{"id":2}`, failed: true, reads: all("Nothing was found.")},
		)
	}

	const book = `{"AuthorID":1,"Isbn":"9","BookType":"FICTION","Title":"T","Year":2030,"Available":"2030-01-02T03:04:05Z","Tags":["a"]}`
	check(t, d, books.QueriesTools(books.New(d)),
		exchange{tool: "queries_create_book", arguments: book, reply: `[5,1,"9","FICTION","T",2030,"2030-01-02T03:04:05Z",["a"]]`,
			sent: all(`[1,"9","FICTION","T",2030,"2030-01-02T03:04:05Z",["a"]]`), reads: all(`"BookID":5,` + book[1:])},
		exchange{tool: "queries_create_book", arguments: book, status: 409, failed: true, reads: all("23505")},
		exchange{tool: "queries_update_book", arguments: `{"Title":"T"}`, failed: true, reads: all("missing properties 'Tags', 'BookID'")},
	)
}

// sqlc's examples have few of pgx's types, so the others are tried on a typed tool.
func TestTheTypesOfPgx(t *testing.T) {
	type columns struct {
		ID       pgtype.UUID
		Price    pgtype.Numeric
		Seats    pgtype.Int4
		Rate     pgtype.Float8
		Active   pgtype.Bool
		Day      pgtype.Date
		Seen     pgtype.Timestamp
		Duration pgtype.Interval
	}
	d := new(database)
	insert := catalog.Func("insert", "", func(ctx context.Context, c columns) (columns, error) {
		d.QueryRow(ctx, "", c.ID, c.Price, c.Seats, c.Rate, c.Active, c.Day, c.Seen, c.Duration)
		return c, nil
	})
	const (
		id     = `"6ba7b810-9dad-11d1-80b4-00c04fd430c8"`
		format = `{"ID":%s,"Price":%s,"Seats":%s,"Rate":%s,"Active":%s,"Day":%s,"Seen":%s,"Duration":%s}`
	)
	nulls := fmt.Sprintf(format, "null", "null", "null", "null", "null", "null", "null", "null")
	check(t, d, []catalog.Tool{insert},
		exchange{tool: "insert", arguments: fmt.Sprintf(format, id, "19.99", "0", "0.5", "false", `"2030-01-02"`, `"2030-01-02T03:04:05Z"`, `{"Microseconds":0,"Days":2,"Months":0}`),
			sent: all("[" + id + `,"19.99",0,0.5,false,"2030-01-02T00:00:00Z","2030-01-02T03:04:05Z","2 day`), reads: all(id, `"Price":19.99`)},
		exchange{tool: "insert", arguments: nulls, sent: all("[null,null,null,null,null,null,null,null]")},
	)
}
