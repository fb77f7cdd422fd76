package binder

// What [Tools] writes for a model to read. Names are quoted as JSON.

import (
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
)

func textNearest(e *catalog.Entry) string {
	if e == nil {
		return ""
	}
	return "Did you mean " + e.Definition().Name + "?"
}

func textUnavailable(sources []string) string {
	const most = 20
	if len(sources) == 0 {
		return ""
	}
	return "Tool sources that are unavailable right now: " + plain.JSON(sources[:min(len(sources), most)]) + "."
}
