package binder

import (
	"iter"

	"github.com/toolcrib/toolcrib/catalog"
)

// A roster is a set of additions by wire name, in the order in which they came.
type roster struct {
	items  []Change // a removed one is left as a gap
	index  map[string]int
	notice string
}

// toldBy returns what a history has told the model.
func toldBy(history []Message) *roster {
	r := new(roster)
	for i := range history {
		r.apply(history[i].Changes...)
	}
	return r
}

func (r *roster) apply(changes ...Change) {
	for _, c := range changes {
		name := c.Definition.Name
		switch i, has := r.index[name]; {
		case c.Kind == ChangeNotice:
			r.notice = c.Notice
		case c.Kind == ChangeRemove && has:
			r.items[i] = Change{}
			delete(r.index, name)
		case c.Kind == ChangeAdd && has:
			r.items[i] = c
		case c.Kind == ChangeAdd:
			if r.index == nil {
				r.index = map[string]int{}
			}
			r.index[name] = len(r.items)
			r.items = append(r.items, c)
		}
	}
}

func (r *roster) get(name string) (Change, bool) {
	if r == nil {
		return Change{}, false
	}
	i, ok := r.index[name]
	if !ok {
		return Change{}, false
	}
	return r.items[i], true
}

func (r *roster) has(name string) bool {
	_, ok := r.get(name)
	return ok
}

func (r *roster) all() iter.Seq[Change] {
	return func(yield func(Change) bool) {
		for _, c := range r.items {
			if c.Kind != "" && !yield(c) {
				return
			}
		}
	}
}

func (r *roster) definitions() []catalog.Definition {
	var all []catalog.Definition
	for c := range r.all() {
		all = append(all, c.Definition)
	}
	return all
}
