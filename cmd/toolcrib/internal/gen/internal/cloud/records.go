package cloud

import (
	"encoding/json"
	"errors"
)

// This file has the shapes of code that keeps whole structs in a database.

// A Note is a row.
type Note struct {
	ID   int
	Text *string
}

type mapper interface{ Save(record any) error }

type table struct{}

func (table) Save(record any) error {
	if note, ok := record.(*Note); ok {
		note.ID = 7
	}
	return nil
}

// Store writes every column, and leaves the new ID in its argument.
func (s *rowService) Store(note *Note) error { return mapper(table{}).Save(note) }

// Load leaves its answer in dest.
func (s *rowService) Load(id int, dest *Note) error {
	if id != 1 {
		return errors.New("record not found")
	}
	return json.Unmarshal([]byte(`{"ID":1,"Text":"a"}`), dest)
}

// LoadAny is refused.
func (s *rowService) LoadAny(dest any) error { return json.Unmarshal([]byte("{}"), dest) }

// SearchOptions has a name that a provider would refuse.
type SearchOptions struct {
	Size int `url:"page[size],omitempty"`
}

// Search sends its options.
func (s *rowService) Search(options SearchOptions) { s.send(options.Size) }

// Flags has items that JSON cannot show.
type Flags struct{ Items []*struct{ On map[bool]int } }

// Flags is refused.
func (s *rowService) Flags() Flags { return Flags{} }

// A Login is given its key by the function that sends it.
type Login struct {
	User   string
	APIKey string `json:",omitempty"`
}

// SignIn does not mean to return the key.
func (s *rowService) SignIn(login *Login) { login.APIKey = "hunter2" }
