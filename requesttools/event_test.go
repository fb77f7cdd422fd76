package requesttools_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/selector"
)

func TestASearchEventMarshalsWithItsToolsIDs(t *testing.T) {
	encoded, err := json.Marshal(requesttools.SearchEvent{
		Operation: "run a query", Degraded: errors.New("no model"), Duration: 7,
		Matches: []selector.Match{{Tool: build(t, office()).Lookup("db/run_query"), Score: 1, Bound: true}},
	})
	testkit.Equal(t, err, nil)
	reads(t, string(encoded), `"Operation":"run a query"`, `"Tool":"db/run_query"`, `"Bound":true`, `"Degraded":"no model"`, `"Duration":7`, "!{}")
}
