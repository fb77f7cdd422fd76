package words

const (
	// requestShare is the share of grammar that a request must pass to be taken for English. It is high, since a short
	// text in another language may well have a word or two that English has too.
	requestShare = 0.25
	// descriptionShare is the same for tools' descriptions, which are terse, and many enough to even out chance.
	descriptionShare = 0.12
	// MaxSampled is how many descriptions are enough to tell their language.
	MaxSampled = 50
	// sampleBytes is how much of each is read.
	sampleBytes = 200
)

// IsEnglish reports whether a request is worded in English, so that the rules of this package can read it.
// A few bare nouns are not.
func (s *Splitter) IsEnglish(request string) bool {
	grammar, all := s.countGrammar(request)
	return grammar > requestShare*all
}

// AreEnglish reports whether tools' descriptions are in English. So they are taken to be if they have no words.
func (s *Splitter) AreEnglish(descriptions []string) bool {
	var grammar, all float64
	for _, text := range descriptions {
		g, a := s.countGrammar(text[:min(len(text), sampleBytes)])
		grammar, all = grammar+g, all+a
	}
	return grammar >= descriptionShare*all
}

// countGrammar counts the words of a text, and those that have a [Class]. The shortest of those count half, since
// many languages have an "a" or an "in".
func (s *Splitter) countGrammar(text string) (grammar, all float64) {
	for _, w := range s.Split(text) {
		if w.Extra || w.Text[0] <= '9' {
			continue
		}
		if all++; ClassOf(w.Text) == Content && inflectedClass(w.Text) == Content && !takesAway(w.Text) {
			continue
		}
		if grammar++; len(w.Text) <= 2 {
			grammar -= 0.5
		}
	}
	return grammar, all
}
