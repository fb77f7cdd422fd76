package selector_test

import (
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
)

// costing returns a tool whose definition has about so many tokens.
func costing(tokens int, name, description string) catalog.Tool {
	return tool(name, description+strings.Repeat(" the", tokens))
}

func TestASearchBindsWithinItsBudgetOfTokens(t *testing.T) {
	s := index(t, build(t, catalog.NewBuilder().
		Add("shop", costing(3000, "export_report", "Export a report.")).
		Add("shop", costing(3000, "export_report_csv", "Export a report.")).
		Add("shop", costing(100, "export_report_pdf", "Export a report.")).
		Add("bank", costing(9000, "pay_invoice", "Pay an invoice."))), nil)
	for name, tc := range map[string]struct {
		query selector.Query
		want  []string
	}{
		"a runner-up that does not fit gives way": {selector.Query{Text: "export a report"}, []string{"export_report", "export_report_pdf"}},
		"a larger budget":                         {selector.Query{Text: "export a report", MaxTokens: 7000}, []string{"export_report", "export_report_csv", "export_report_pdf"}},
		"the best match is kept":                  {selector.Query{Text: "pay an invoice", MaxTokens: 1}, []string{"pay_invoice"}},
		"but not the best for every need":         {selector.Query{Text: "export a report; pay an invoice"}, []string{"pay_invoice"}},
		"names are kept":                          {selector.Query{Text: "export_report_csv, pay_invoice"}, []string{"export_report_csv", "pay_invoice"}},
		"a free tool costs nothing":               {selector.Query{Text: "export a report", Free: named("export_report")}, []string{"export_report", "export_report_csv", "export_report_pdf"}},
		"a dear group is only listed":             {selector.Query{Tags: []string{"shop"}}, nil},
		"unless it is one tool":                   {selector.Query{Tags: []string{"bank"}}, []string{"pay_invoice"}},
	} {
		wantSet(t, name, bound(ask(t, s, tc.query).Matches), tc.want...)
	}
	if _, err := s.Select(t.Context(), selector.Query{Text: "pay", MaxTokens: -1}); err == nil {
		t.Error("a negative budget was accepted")
	}
}
