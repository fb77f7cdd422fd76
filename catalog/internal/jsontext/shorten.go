package jsontext

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
)

const (
	// maxShared is how many large members of an object are each shortened. An object with
	// more is a collection, and loses whole members as a list loses items.
	maxShared = 4
	// minRoom is the least in which a value is worth shortening.
	minRoom = 64
)

// A Gap says how much was left out of the list, object or string at a path.
type Gap struct {
	// Path is like "$.items[0].body".
	Path string
	// Left of Total items or members are missing. Those of a string are bytes.
	Left, Total int
	Of          gjson.Result
}

// Shorten returns compact JSON as valid JSON of at most room bytes. A list loses its last items,
// and the small members of an object, such as a count or the next page, all stay.
func Shorten(text string, room int) (string, []Gap) {
	var s shortener
	return s.value(gjson.Parse(text), room, "$"), s.gaps
}

type shortener struct{ gaps []Gap }

func (s *shortener) value(v gjson.Result, room int, path string) string {
	switch {
	case len(v.Raw) <= room:
		return v.Raw
	case v.IsArray():
		return s.array(v, room, path)
	case v.IsObject():
		return s.object(v, room, path)
	}
	whole := v.String()
	kept := plain.Cut(whole, room)
	for kept != "" && len(plain.JSON(kept+"…")) > room { // Escapes make it longer.
		kept = plain.Cut(kept, len(kept)*9/10)
	}
	s.gaps = append(s.gaps, Gap{path, len(whole) - len(kept), len(whole), v})
	return plain.JSON(kept + "…")
}

func (s *shortener) array(v gjson.Result, room int, path string) string {
	var kept []string
	total, full, gap := 0, false, len(s.gaps)
	room -= len("[]")
	for _, item := range v.ForEach {
		total++
		switch {
		case full:
		case len(item.Raw) <= room:
			kept, room = append(kept, item.Raw), room-len(item.Raw)-len(",")
		case total == 1 && room >= minRoom: // Part of the first item is better than none.
			kept, full = append(kept, s.value(item, room, path+"[0]")), true
		default:
			full = true
		}
	}
	if len(kept) < total {
		s.gaps = slices.Insert(s.gaps, gap, Gap{path, total - len(kept), total, v})
	}
	return "[" + strings.Join(kept, ",") + "]"
}

func (s *shortener) object(v gjson.Result, room int, path string) string {
	all := entriesOf(v)
	bySize := make([]int, len(all))
	for i := range bySize {
		bySize[i] = i
	}
	slices.SortStableFunc(bySize, func(a, b int) int { return all[a].size() - all[b].size() })

	kept := make([]string, len(all))
	room -= len("{}")
	for n, i := range bySize {
		e, waiting := all[i], len(all)-n
		share := room
		if waiting <= maxShared {
			share /= waiting
		}
		switch roomForValue := share - len(e.lead()) - len(","); {
		case e.size() <= share:
			kept[i] = e.lead() + e.value.Raw
		case waiting <= maxShared && roomForValue >= minRoom:
			kept[i] = e.lead() + s.value(e.value, roomForValue, path+"."+e.key.Str)
		default:
			continue
		}
		room -= len(kept[i]) + len(",")
	}
	if kept = slices.DeleteFunc(kept, func(member string) bool { return member == "" }); len(kept) < len(all) {
		s.gaps = append(s.gaps, Gap{path, len(all) - len(kept), len(all), v})
	}
	return "{" + strings.Join(kept, ",") + "}"
}
