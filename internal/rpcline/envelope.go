package rpcline

// maxEnvelopeBytes is far more than a message's ID and method take.
const maxEnvelopeBytes = 4 << 10

// An envelope is a message with its inner objects and arrays emptied. It keeps the ID and the method of a message
// of any size, also where they follow the params.
type envelope struct {
	text              []byte
	depth             int
	inString, escaped bool
}

func envelopeOf(message string) *envelope {
	e := new(envelope)
	e.add(message)
	return e
}

// add reads the next piece of the message.
func (e *envelope) add(piece string) {
	for _, c := range []byte(piece) {
		before := e.depth
		switch {
		case e.escaped:
			e.escaped = false
		case c == '"':
			e.inString = !e.inString
		case e.inString:
			e.escaped = c == '\\'
		case c == '{' || c == '[':
			e.depth++
		case c == '}' || c == ']':
			e.depth--
		}
		if min(before, e.depth) <= 1 && len(e.text) < maxEnvelopeBytes {
			e.text = append(e.text, c)
		}
	}
}
