package goresult

import (
	"context"
	"fmt"
	"io"
	"iter"
	"reflect"

	"github.com/tidwall/gjson"
)

// maxItems is how many of an iterator's items a tool returns. An iterator may page through a whole database.
const maxItems = 100

// itemLimit returns how many items a call asks for. To a client that pages by itself, a limit is
// only the size of each page, which is not what the model meant.
func itemLimit(arguments []byte) int {
	for _, limit := range gjson.GetBytes(arguments, "[limit,Limit,@values.#.limit,@values.#.Limit]|@flatten").Array() {
		if limit.Type == gjson.Number && limit.Num >= 1 {
			return int(min(limit.Num, maxItems))
		}
	}
	return maxItems
}

// drained returns the first items of an iterator, with a note if there are more. Any other value is returned as it is.
func drained(ctx context.Context, value any, arguments []byte) (any, error) {
	all := sequence(reflect.ValueOf(value))
	if all == nil {
		all = cursor(ctx, value)
	}
	if all == nil {
		return value, nil
	}
	items, limit := []any{}, itemLimit(arguments)
	for item, err := range all {
		switch {
		case err != nil:
			return nil, err
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case len(items) == limit:
			return map[string]any{"items": items, "more": textMore}, nil
		}
		items = append(items, item)
	}
	return map[string]any{"items": items}, nil
}

// sequence returns the items of a function in the shape of iter.Seq[T] or iter.Seq2[T, error], or nil if v is none.
func sequence(v reflect.Value) iter.Seq2[any, error] {
	if v.Kind() != reflect.Func || !v.Type().CanSeq() && (!v.Type().CanSeq2() || v.Type().In(0).In(1) != reflect.TypeFor[error]()) {
		return nil
	}
	return func(yield func(any, error) bool) {
		switch {
		case v.IsNil():
		case v.Type().CanSeq():
			v.Seq()(func(item reflect.Value) bool { return yield(item.Interface(), nil) })
		default:
			v.Seq2()(func(item, failure reflect.Value) bool {
				err, _ := reflect.TypeAssert[error](failure)
				return yield(item.Interface(), err)
			})
		}
	}
}

// cursor returns the items of a value with the methods Next, Err, and Current, Value or Item. It returns nil for any other.
func cursor(ctx context.Context, value any) iter.Seq2[any, error] {
	var next func() bool
	switch c := value.(type) {
	case interface{ Next() bool }:
		next = c.Next
	case interface{ Next(context.Context) bool }:
		next = func() bool { return c.Next(ctx) }
	}
	failure, canFail := value.(interface{ Err() error })
	if next == nil || !canFail || !inside(reflect.ValueOf(value)).IsValid() {
		return nil
	}
	return func(yield func(any, error) bool) {
		if closer, ok := value.(io.Closer); ok {
			defer closer.Close()
		}
		for next() {
			if !yield(current(reflect.ValueOf(value))) {
				return
			}
		}
		if err := failure.Err(); err != nil {
			yield(nil, err)
		}
	}
}

func current(cursor reflect.Value) (any, error) {
	// The names are constants, or the linker would have to keep every method of the program.
	for _, method := range []reflect.Value{cursor.MethodByName("Current"), cursor.MethodByName("Value"), cursor.MethodByName("Item")} {
		if method.IsValid() && method.Type().NumIn() == 0 && method.Type().NumOut() == 1 {
			return method.Call(nil)[0].Interface(), nil
		}
	}
	return nil, fmt.Errorf("the iterator %s has no method Current, Value or Item; return its items", cursor.Type())
}
