package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestEachSourceAnswers(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	const want = `shop/orders_find returned {"item":"kettle","parcel":"P-7"}
shipping/trackParcel returned {"status":"out for delivery"}
approving mail/send_email
mail/send_email returned sent
I have told the customer that the kettle is out for delivery.
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}
