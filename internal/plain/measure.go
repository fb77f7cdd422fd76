package plain

// Measure returns how deeply JSON text nests, and about how many values it
// holds. It neither recurses nor allocates, so it can guard code that does.
func Measure[T string | []byte](text T) (depth, values int) {
	level := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			level++
			depth, values = max(depth, level), values+1
		case '}', ']':
			level--
		case ',':
			values++
		}
	}
	return depth, values
}
