package hybrid

// meaningWeight is what a closeness of 1 is worth in the lexical ranker's points.
const meaningWeight = 20

// yardsticks are made-up tools on unrelated subjects. They show what cosine a model gives to a tool that has
// nothing to do with a text, and models differ widely in that.
var yardsticks = [...]string{
	"tune piano: Tune the strings of a piano.",
	"identify fossil: Name the species of a fossil.",
	"prune orchard: Plan the pruning of fruit trees.",
	"knit sweater: Work out a knitting pattern.",
	"fire kiln: Set the temperature of a pottery kiln.",
	"rig sailboat: List the ropes that a sail needs.",
	"blazon shield: Describe a coat of arms.",
}

// minAveraged is the fewest tools that a catalog's average is taken over. Yardsticks make up the number,
// since the average of very few is mostly the one that is wanted.
const minAveraged = len(yardsticks) + 1

// closeness says how near one text is to each tool in meaning, on scales where 1 is the same meaning.
type closeness struct {
	cosines            []float32
	catalog, unrelated scale
	// gist is nil if the text and the tools are both in English, or if the model knows only one language.
	gist *gist
}

// closenessOf takes the text's cosine with each tool, and then with each yardstick.
func closenessOf(cosines []float32) closeness {
	tools := len(cosines) - len(yardsticks)
	return closeness{
		cosines:   cosines,
		catalog:   scaleFrom(cosines[:max(tools, min(minAveraged, len(cosines)))]),
		unrelated: scaleFrom(cosines[tools:]),
	}
}

// points is what closeness adds to a tool's lexical score.
func (c *closeness) points(doc int) float32 { return float32(meaningWeight * c.relative(doc)) }

// relative is the closeness that says which tool suits the text, and is measured from the catalog's average tool.
func (c *closeness) relative(doc int) float32 { return c.catalog.of(c.cosines[doc]) }

// outright is the closeness by which a match is judged on its own merits, and is measured from an unrelated tool.
// The catalog's average would not do: where all tools share a subject, a request on that subject is near them all.
func (c *closeness) outright(doc int) float32 { return c.unrelated.of(c.cosines[doc]) }

// A scale turns a cosine into a closeness.
type scale struct{ zero, unit float32 }

// scaleFrom returns the scale that starts at the mean of some cosines.
func scaleFrom(cosines []float32) scale {
	var sum float32
	for _, cosine := range cosines {
		sum += cosine
	}
	mean := sum / float32(len(cosines))
	return scale{zero: mean, unit: 1 / max(1-mean, 0.01)}
}

func (s scale) of(cosine float32) float32 { return max(0, cosine-s.zero) * s.unit }
