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

type mapper interface {
	Create(record any) error
	Save(record any) error
}

type table struct{}

func (t table) Create(record any) error { return t.Save(record) }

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

// Copy writes the note that it is given, whatever that is called.
func (s *rowService) Copy(dest *Note) error { return mapper(table{}).Create(dest) }

// Settings are named like a request.
type Settings struct{ Theme string }

// LoadSettings leaves its answer in dest.
func (s *rowService) LoadSettings(dest *Settings) { dest.Theme = "dark" }

// Lookup is refused.
func (s *rowService) Lookup(dest *Note) bool { return s.Load(1, dest) == nil }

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

// A Visit has a key further inside.
type Visit struct{ Guests []Login }

// Admit does not mean to return the key either.
func (s *rowService) Admit(visit *Visit) { visit.Guests = []Login{{APIKey: "hunter2"}} }
