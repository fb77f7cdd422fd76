package protocol

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// ReadBody reads and closes the body of a successful response. If that is one
// JSON object, it is returned whole, even where a stream was asked for. Otherwise
// it is a stream of server-sent events, and take gets the JSON object of each.
// An error that the body or an event reports is returned as a fault.
func ReadBody(body io.ReadCloser, take func(event gjson.Result) error) (whole gjson.Result, err error) {
	defer body.Close()
	r := bufio.NewReader(body)
	first, err := firstSign(r)
	switch {
	case errors.Is(err, io.EOF):
		return whole, Fail(wire.FaultMalformed, "the response is empty")
	case err != nil:
		return whole, Broken(err)
	case first != '{':
		return whole, (&eventReader{take: take}).read(r)
	}
	var text strings.Builder
	if _, err := r.WriteTo(&text); err != nil {
		return whole, Broken(err)
	}
	if whole, err = parse(text.String()); err != nil {
		return whole, err
	}
	return whole, errorIn(whole, "")
}

// firstSign skips white space and a byte order mark, and returns what comes next without reading it.
func firstSign(r *bufio.Reader) (rune, error) {
	for {
		sign, _, err := r.ReadRune()
		if err != nil {
			return 0, err
		}
		if !strings.ContainsRune(" \t\r\n\uFEFF", sign) {
			return sign, r.UnreadRune()
		}
	}
}

// parse reads a response body or stream event, which must be a JSON object.
func parse(text string) (gjson.Result, error) {
	v, err := plain.ParseObject(plain.Valid(text))
	if err != nil {
		return v, Fail(wire.FaultMalformed, "the response "+err.Error())
	}
	return v, nil
}

// errorIn returns the fault that a body, or an event of this name, reports.
func errorIn(v gjson.Result, name string) error {
	isError := name == "error"
	for key, member := range v.ForEach {
		switch key.Str {
		case "error":
			if err := Reported(member); err != nil {
				return err
			}
		case "type", "object":
			isError = isError || member.Str == "error"
		}
	}
	if isError {
		return Reported(v)
	}
	return nil
}

// An eventReader is our one parser of server-sent events. It is more lenient
// than the standard, as servers need it to be: an event may lack the blank line
// that ends it, and an error may come as bare JSON or in an "error" field.
type eventReader struct {
	take func(event gjson.Result) error
	name string   // of the event that is being read
	data []string // its lines so far, if the first was not a whole object
	bare bool     // those lines have no field name
	seen bool     // an event has been read
}

func (e *eventReader) read(r *bufio.Reader) error {
	for ended := false; !ended; {
		line, err := r.ReadString('\n')
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			return Broken(err)
		}
		field, value, _ := strings.Cut(line, ":")
		if value = strings.TrimSpace(value); field == "data" && value == "[DONE]" {
			break
		}
		if err := e.line(strings.TrimSpace(line), field, value); err != nil {
			return err
		}
	}
	if err := e.flush(); err != nil || e.seen {
		return err
	}
	return Fail(wire.FaultMalformed, "the response is neither a JSON object nor a stream of events")
}

func (e *eventReader) line(line, field, value string) error {
	switch {
	case line == "":
		return e.flush()
	case field == "event":
		e.name = value
	case field == "data":
		return e.addData(value)
	case field == "error":
		e.name = "error"
		return e.addData(value)
	case e.bare || line[0] == '{':
		e.bare = true
		return e.addData(line)
	}
	return nil
}

func (e *eventReader) addData(value string) error {
	if value == "" {
		return nil
	}
	if e.data == nil {
		if event, err := parse(value); err == nil {
			return e.deliver(event)
		}
	}
	e.data = append(e.data, value)
	return nil
}

// flush ends an event.
func (e *eventReader) flush() error {
	if e.data == nil || e.name == "ping" {
		e.name, e.data, e.bare = "", nil, false
		return nil
	}
	text := strings.Join(e.data, "\n")
	event, err := parse(text)
	switch {
	case err != nil && e.name == "error":
		return Reported(gjson.Parse(plain.JSON(text)))
	case err != nil:
		return err
	}
	return e.deliver(event)
}

func (e *eventReader) deliver(event gjson.Result) error {
	name := e.name
	e.name, e.data, e.bare, e.seen = "", nil, false, true
	if err := errorIn(event, name); err != nil {
		return err
	}
	return e.take(event)
}
