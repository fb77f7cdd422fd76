package selector_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
)

// catalogOf makes a catalog with no sources from lines of the form "name: description".
func catalogOf(t *testing.T, lines ...string) *catalog.Catalog {
	t.Helper()
	builder := catalog.NewBuilder()
	for _, line := range lines {
		name, description, _ := strings.Cut(line, ": ")
		builder.Import("", tool(name, description))
	}
	return build(t, builder)
}

func TestAQualifierDoesNotOutweighTheThingAskedFor(t *testing.T) {
	// Every tool mentions orders, so the word is worth little, and the qualifiers are the rarer words.
	s := index(t, catalogOf(t,
		"search_orders: Search the orders that match a filter.",
		"get_order: Get an order.",
		"cancel_order: Cancel an order.",
		"get_phone_settings: Get the phone number that is printed on an order.",
		"verify_phone: Verify a phone before an order.",
		"list_coupons: List the coupons that an order may use.",
		"create_coupon: Create a coupon for an order.",
		"list_warehouses: List the warehouses that ship orders.",
		"get_warehouse: Get the warehouse of an order.",
	), nil)
	for _, text := range []string{
		"find an order by phone", "look up the orders with a coupon", "search for orders from a warehouse", "get the order by its phone",
	} {
		got := search(t, s, text)
		if !slices.Contains([]string{"search_orders", "get_order"}, got[0].Tool.Name()) || !got[0].Bound {
			t.Errorf("%q found %v and bound %v; want a tool for orders first", text, names(got), bound(got))
		}
	}
	wantFirst(t, s, "find a warehouse by order", "get_warehouse")
	wantFirst(t, s, "get the details for a warehouse", "get_warehouse")
}

// byMeaning stands in for a hybrid ranker. It adds fixed scores to the lexical ones.
type byMeaning struct {
	selector.Index
	added []float32
}

type byMeaningRanker []float32

func (r byMeaningRanker) Index(ctx context.Context, docs []selector.Document) (selector.Index, error) {
	index, err := selector.Lexical().Index(ctx, docs)
	return byMeaning{index, r}, err
}

func (x byMeaning) Score(ctx context.Context, req *selector.Request) (selector.Assessment, error) {
	assessment, err := x.Index.Score(ctx, req)
	for doc, score := range x.added {
		req.Scores[0][doc] += score
	}
	return assessment, err
}

func TestMeaningDoesNotPutAQualifiersToolBackOnTop(t *testing.T) {
	s := index(t, catalogOf(t, "get_order: Get an order.", "phone_settings: Get the phone on an order."), byMeaningRanker{6, 9})
	wantFirst(t, s, "get an order by phone", "get_order")
	wantFirst(t, s, "get the phone on an order", "phone_settings")
}

// fallingBack is a ranker that asks the lexical one only for a text that ends in an ellipsis.
type fallingBack struct{ lexical selector.Index }

func (fallingBack) Index(ctx context.Context, docs []selector.Document) (selector.Index, error) {
	index, err := selector.Lexical().Index(ctx, docs)
	return fallingBack{index}, err
}

func (x fallingBack) Extend(context.Context, []selector.Document) (selector.Index, error) {
	return x, nil
}

func (x fallingBack) Score(ctx context.Context, req *selector.Request) (selector.Assessment, error) {
	if strings.HasSuffix(req.Texts[0], "…") {
		return x.lexical.Score(ctx, req)
	}
	copy(req.Scores[0], []float32{10, 8})
	return selector.Assessment{}, nil
}

func TestARankerThatSometimesFallsBackIsNotJudgedByAnEarlierSearch(t *testing.T) {
	s := index(t, catalogOf(t, "delete_branch: Delete a branch.", "get_branch: Get a branch."), fallingBack{})
	wantFirst(t, s, "get the branch…", "get_branch")
	wantFirst(t, s, "delete the branch", "delete_branch")
}

func TestARequestToReadPrefersAToolThatReads(t *testing.T) {
	s := index(t, catalogOf(t, "get_branch: Get a branch.", "update_branch: Update a branch."), scripted{scores: []float32{9, 10}})
	for text, want := range map[string]string{
		"show the branch": "get_branch", "which branch is it?": "get_branch", "find the branch and rename it": "update_branch", "branch": "update_branch",
	} {
		wantFirst(t, s, text, want)
	}
}

func TestAQualifierTellsApartToolsForTheSameThing(t *testing.T) {
	s := index(t, catalogOf(t,
		"get_release: Get a release.", "get_release_by_tag: Get a release.", "get_tag: Get a tag.", "delete_release: Delete a release.",
	), nil)
	wantFirst(t, s, "get a release by tag", "get_release_by_tag")
}

func TestANameWithPartsCountsAsOneWord(t *testing.T) {
	for _, name := range []string{"R2", "s3", "EC2", "k8s", "GitHub"} {
		s := index(t, catalogOf(t,
			name+"_status: Report the status of "+name+".",
			"rotate_credentials: Rotate credentials.",
			"list_regions: List the regions.",
		), nil)
		wantFirst(t, s, "rotate credentials "+name, "rotate_credentials")
		wantFirst(t, s, name, name+"_status")

		got := search(t, s, name+" regions")
		if len(got) != 2 || got[1].Score < 0.7*got[0].Score {
			t.Errorf("%s and an ordinary word found %+v; want two like scores", name, got)
		}
	}
}

func TestTheOnlyGoodMatchIsBound(t *testing.T) {
	described := func(name, description, parameter string) catalog.Tool {
		schema := fmt.Appendf(nil, `{"type":"object","properties":{"input":{"type":"string","description":%q}}}`, parameter)
		return catalog.Tool{Name: name, Description: description, Schema: schema, Handler: idle}
	}
	s := index(t, build(t, office().
		Add("x", described("exec_statement", "Execute a statement.", "The query.")).
		Add("x", described("transmit_document", "Send a document.", "The fax line.")).
		Add("x", tool("lookup_place", "Find a place by its postcode."))), nil)
	for text, want := range map[string]string{
		"run an aggregate query":      "exec_statement",
		"send an urgent fax":          "transmit_document",
		"validate a foreign postcode": "lookup_place",
	} {
		wantFirst(t, s, text, want)
	}
}

func TestAToolThatDeletesComesFirstOnlyWhenAskedFor(t *testing.T) {
	for _, remover := range []string{
		"b_delete_webhook: Delete a webhook.", "b_webhook_remove: For good.", "bList.purge: Empty it.", "b_webhook_gone: Deletes a webhook.",
	} {
		name, _, _ := strings.Cut(remover, ":")
		s := index(t, catalogOf(t, "a_webhook: Add one.", remover, "c_webhook: Read one."), scripted{scores: []float32{8, 10, 8}})
		for _, text := range []string{"show the webhook", "add a webhook", "adding a webhook", "which webhook is it?", "list deleted webhooks"} {
			if got := search(t, s, text); got[0].Tool.Name() == name || slices.Contains(bound(got), name) {
				t.Errorf("%q found %v and bound %v; want %s neither first nor bound", text, names(got), bound(got), name)
			}
		}
		for _, text := range []string{"remove the webhook", "get rid of the webhook", "find and delete it", "nuke the webhook", "show `" + name + "`"} {
			wantFirst(t, s, text, name)
		}
	}
}

func TestTheVerbDecidesBetweenToolsThatShareTheirOtherWords(t *testing.T) {
	s := index(t, catalogOf(t,
		"delete_dns_record: Delete a DNS record from a zone.",
		"upsert_record: Write a record of a zone.",
		"records: The records of a zone.",
	), nil)
	for _, text := range []string{"read the DNS record of a zone", "add a DNS record to the zone", "register a DNS record in the zone", "check my DNS records"} {
		if got := search(t, s, text); got[0].Tool.Name() == "delete_dns_record" || !got[0].Bound {
			t.Errorf("%q found %v and bound %v", text, names(got), bound(got))
		}
	}
	got := bound(search(t, s, "list the records of a zone; delete a DNS record"))
	if !slices.Contains(got, "records") || !slices.Contains(got, "delete_dns_record") {
		t.Errorf("two needs bound %v; want a tool for each", got)
	}
}

func TestAClauseLeansToTheSourceThatServesTheOthers(t *testing.T) {
	builder := catalog.NewBuilder().Import("wiki", tool("archive_page", "Archive a page."))
	for _, source := range []string{"board", "chat", "drive", "forum", "mail", "wiki"} {
		builder.Import(source, tool("list_members", "List the members."))
	}
	got := ask(t, index(t, build(t, builder), nil), selector.Query{Text: "archive the page; list the members", Limit: 2, Explain: true}).Matches
	for _, m := range got {
		sum := 0.0
		for _, reason := range m.Why {
			sum += reason.Score
		}
		if m.Tool.Source() != "wiki" || !m.Bound || math.Abs(sum-m.Score) > 1e-4 {
			t.Errorf("found %s, bound %t, with %v for the reasons %v; want the wiki's tools", m.Tool.ID(), m.Bound, m.Score, m.Why)
		}
	}
}

func TestAToolThatRevokesOrCancelsCountsAsOneThatDeletes(t *testing.T) {
	for remover, request := range map[string]string{
		"revoke_lease: For good.":              "revoke the lease",
		"cancel_lease: For good.":              "I do not want to see the lease anymore",
		"ec2_terminate_lease: Terminates it.":  "is there a way to end the lease?",
		"lease_expiry: Void a lease for good.": "add a cancellation of the lease",
	} {
		name, _, _ := strings.Cut(remover, ":")
		s := index(t, catalogOf(t, "a_lease: Our leases.", remover), scripted{scores: []float32{8, 10}})
		for _, text := range []string{
			"fetch the lease", "start a lease", "how much is the lease?", "list leases by end date", "don't cancel the lease", "Do not delete the lease",
		} {
			wantSet(t, text, bound(search(t, s, text)), "a_lease")
		}
		wantFirst(t, s, request, name)
		wantFirst(t, s, "I could not delete the lease", name)
	}
}

func TestAVerbDoesNotOutweighTheThingAskedFor(t *testing.T) {
	s := index(t, catalogOf(t,
		"get_customer: Get a customer.",
		"list_invoices: List invoices.", "send_invoice: Send an invoice.", "invoice_totals: Add up invoices.", "sign_invoice: Sign an invoice.",
	), nil)
	for _, text := range []string{"get the invoice", "fetch the invoice"} {
		if got := search(t, s, text); got[0].Tool.Name() == "get_customer" || !got[0].Bound {
			t.Errorf("%q found %v and bound %v; want a tool for invoices first", text, names(got), bound(got))
		}
	}
}

func TestAToolThatOnlyMentionsAFilterDoesNotComeFirst(t *testing.T) {
	s := index(t, catalogOf(t,
		"get_order: Get an order.", "list_orders: List orders.", "count_orders: Count orders.", "order_totals: Sum orders.",
		"ring: Dial a phone number, or text a phone number.",
	), nil)
	for _, text := range []string{"the order with this phone number", "which order has this phone number?"} {
		if got := search(t, s, text); got[0].Tool.Name() == "ring" {
			t.Errorf("%q found %v; want a tool for orders first", text, names(got))
		}
	}
}
