package binder

import (
	"iter"
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
)

// Declarations are a set of declared tools, by wire name, in the order in which
// they were added, together with the latest notice. The zero value is empty.
type declarations struct {
	additions []Change // A removed tool leaves a zero Change, so that the index stays right.
	index     map[string]int
	notice    string
}

// declaredIn returns what a history has told the model.
func declaredIn(history []Message) *declarations {
	told := new(declarations)
	for i := range history {
		told.apply(history[i].Changes...)
	}
	return told
}

func (d *declarations) apply(changes ...Change) {
	for _, c := range changes {
		name := c.Definition.Name
		switch i, declared := d.index[name]; {
		case c.Kind == ChangeNotice:
			d.notice = c.Notice
		case c.Kind == ChangeRemove && declared:
			d.additions[i] = Change{}
			delete(d.index, name)
			d.closeGaps()
		case c.Kind == ChangeAdd && declared:
			d.additions[i] = c
		case c.Kind == ChangeAdd:
			if d.index == nil {
				d.index = map[string]int{}
			}
			d.index[name] = len(d.additions)
			d.additions = append(d.additions, c)
		}
	}
}

// closeGaps drops the places of removed tools once they are the majority, so
// that a pass over the set does not grow slower with each removal.
func (d *declarations) closeGaps() {
	if len(d.additions) <= 2*len(d.index) {
		return
	}
	d.additions = slices.Collect(d.all())
	for i, c := range d.additions {
		d.index[c.Definition.Name] = i
	}
}

// applyValid applies changes and returns them, except for any removal of a tool
// that is not declared. A history that has lost an addition can hold one.
func (d *declarations) applyValid(changes []Change) []Change {
	valid := slices.DeleteFunc(slices.Clone(changes), func(c Change) bool {
		return c.Kind == ChangeRemove && !d.has(c.Definition.Name)
	})
	d.apply(valid...)
	return valid
}

// get returns the addition that declared a name. A nil set is empty.
func (d *declarations) get(name string) (Change, bool) {
	if d == nil {
		return Change{}, false
	}
	i, ok := d.index[name]
	if !ok {
		return Change{}, false
	}
	return d.additions[i], true
}

func (d *declarations) has(name string) bool {
	_, ok := d.index[name]
	return ok
}

func (d *declarations) count() int { return len(d.index) }

// all yields the addition of each declared tool.
func (d *declarations) all() iter.Seq[Change] {
	return func(yield func(Change) bool) {
		for _, c := range d.additions {
			if c.Kind != "" && !yield(c) {
				return
			}
		}
	}
}

// fixedIDs returns the IDs of the declared tools that came from [Offer.Fixed].
func (d *declarations) fixedIDs() []string {
	var ids []string
	for c := range d.all() {
		if c.Fixed {
			ids = append(ids, c.ToolID)
		}
	}
	return ids
}

func (d *declarations) definitions() []catalog.Definition {
	var all []catalog.Definition
	for c := range d.all() {
		all = append(all, c.Definition)
	}
	return all
}
