package plan

import (
	"iter"
	"slices"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
)

// Declarations are a set of declared tools, by wire name, in the order in which
// they were added, together with the latest notice. The zero value is empty.
type Declarations struct {
	additions []wire.Change // A removed tool leaves a zero Change, so that the index stays right.
	index     map[string]int
	notice    string
}

// DeclaredIn returns what a history has told the model.
func DeclaredIn(history []wire.Message) *Declarations {
	told := new(Declarations)
	for i := range history {
		told.Apply(history[i].Changes...)
	}
	return told
}

// Apply brings the set up to date with changes.
func (d *Declarations) Apply(changes ...wire.Change) {
	for _, c := range changes {
		name := c.Definition.Name
		switch i, declared := d.index[name]; {
		case c.Kind == wire.ChangeNotice:
			d.notice = c.Notice
		case c.Kind == wire.ChangeRemove && declared:
			d.additions[i] = wire.Change{}
			delete(d.index, name)
			d.closeGaps()
		case c.Kind == wire.ChangeAdd && declared:
			d.additions[i] = c
		case c.Kind == wire.ChangeAdd:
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
func (d *Declarations) closeGaps() {
	if len(d.additions) <= 2*len(d.index) {
		return
	}
	// It makes a new slice, because a caller may remove tools while it ranges over All.
	d.additions = slices.AppendSeq(make([]wire.Change, 0, len(d.additions)), d.All())
	for i, c := range d.additions {
		d.index[c.Definition.Name] = i
	}
}

// ApplyValid applies changes and returns them, except for any removal of a tool
// that is not declared. A history that has lost an addition can hold one.
func (d *Declarations) ApplyValid(changes []wire.Change) []wire.Change {
	valid := slices.DeleteFunc(slices.Clone(changes), func(c wire.Change) bool {
		return c.Kind == wire.ChangeRemove && !d.Has(c.Definition.Name)
	})
	d.Apply(valid...)
	return valid
}

// Get returns the addition that declared a name. A nil set is empty.
func (d *Declarations) Get(name string) (wire.Change, bool) {
	if d == nil {
		return wire.Change{}, false
	}
	i, ok := d.index[name]
	if !ok {
		return wire.Change{}, false
	}
	return d.additions[i], true
}

// Has reports whether a tool of this name is declared.
func (d *Declarations) Has(name string) bool {
	_, ok := d.index[name]
	return ok
}

// Count returns the number of declared tools.
func (d *Declarations) Count() int { return len(d.index) }

// Notice returns the latest news of the tools' sources.
func (d *Declarations) Notice() string { return d.notice }

// Clone returns a copy of the declared tools. A nil set is empty.
func (d *Declarations) Clone() *Declarations {
	clone := new(Declarations)
	if d != nil {
		clone.Apply(d.additions...)
	}
	return clone
}

// All yields the addition of each declared tool.
func (d *Declarations) All() iter.Seq[wire.Change] {
	return func(yield func(wire.Change) bool) {
		for _, c := range d.additions {
			if c.Kind != "" && !yield(c) {
				return
			}
		}
	}
}

// FixedIDs returns the IDs of the declared tools that came from [Offer.Fixed].
func (d *Declarations) FixedIDs() []string {
	var ids []string
	for c := range d.All() {
		if c.Fixed {
			ids = append(ids, c.ToolID)
		}
	}
	return ids
}

// Definitions returns the definition of each declared tool.
func (d *Declarations) Definitions() []catalog.Definition {
	var all []catalog.Definition
	for c := range d.All() {
		all = append(all, c.Definition)
	}
	return all
}

// Addition returns the change that declares e. cause is the ID of the call that bound it, or "".
func Addition(e *catalog.Entry, cause string) wire.Change {
	return wire.Change{Kind: wire.ChangeAdd, ToolID: e.ID(), Definition: e.Definition(), Cause: cause}
}

// Removal returns the change that undoes an addition.
func Removal(of wire.Change) wire.Change {
	return wire.Change{Kind: wire.ChangeRemove, ToolID: of.ToolID, Definition: catalog.Definition{Name: of.Definition.Name}}
}
