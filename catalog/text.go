package catalog

import (
	"fmt"
	"strings"

	"github.com/toolcrib/toolcrib/catalog/internal/jsontext"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/internal/schema"
)

// Text that a model reads.
const (
	textInvalidArguments = "Invalid arguments: %w"
	textNotYours         = "%q is not an argument; leave it out"
	textSchemaShortened  = "Shortened. For the details of an argument, call " + portable.RequestTools + ` with "%s ARGUMENT", or ARGUMENT.FIELD.`
	textEmptyLeftOut     = "[Fields that are null or empty are left out.]"
	textResultCut        = "[cut here: %d more bytes; ask for less]"
)

func textDetails(tool string, details []schema.Detail, unnamed []string) string {
	var lines []string
	for _, d := range details {
		lines = append(lines, fmt.Sprintf("Schema of %s in %s: %s", plain.JSON(d.Path), tool, d.Schema))
	}
	if len(unnamed) > 0 {
		lines = append(lines, fmt.Sprintf("%s also takes: %s", tool, plain.JSON(unnamed)))
	}
	return strings.Join(lines, "\n")
}

// textShortened warns of paging, since a model that follows the next page would skip what was left out.
func textShortened(gaps []jsontext.Gap) string {
	const maxGaps, maxPathBytes = 5, 100
	var lost []string
	for _, gap := range gaps[:min(len(gaps), maxGaps)] {
		form := "the last %d of %d bytes of %s"
		if gap.Of.IsArray() {
			form = "the last %d of %d items of %s"
		} else if gap.Of.IsObject() {
			form = "%d of %d members of %s"
		}
		lost = append(lost, fmt.Sprintf(form, gap.Left, gap.Total, plain.JSON(plain.Short(gap.Path, maxPathBytes))))
	}
	if len(gaps) > maxGaps {
		lost = append(lost, "and more")
	}
	return "[Too long, so left out: " + strings.Join(lost, "; ") + ". A next page would skip them; ask for less.]"
}
