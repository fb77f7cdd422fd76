package wordpiece

import (
	"unicode"
	"unicode/utf8"
)

// isDropped reports whether r is a control or private character, or stands for bytes that were not text.
func isDropped(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r'
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co)
}

// dropAccent is a mapping for [strings.Map].
func dropAccent(r rune) rune {
	if r >= utf8.RuneSelf && unicode.Is(unicode.Mn, r) {
		return -1
	}
	return r
}

// isPunctuation counts the symbols of ASCII as punctuation too.
func isPunctuation(r rune) bool {
	return unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r)
}

// chinese is the blocks of ideographs that BERT takes one at a time.
var chinese = &unicode.RangeTable{
	R16: []unicode.Range16{{Lo: 0x3400, Hi: 0x4dbf, Stride: 1}, {Lo: 0x4e00, Hi: 0x9fff, Stride: 1}, {Lo: 0xf900, Hi: 0xfaff, Stride: 1}},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2a6df, Stride: 1}, {Lo: 0x2a700, Hi: 0x2b81f, Stride: 1},
		{Lo: 0x2b920, Hi: 0x2ceaf, Stride: 1}, {Lo: 0x2f800, Hi: 0x2fa1f, Stride: 1},
	},
}

func isChinese(r rune) bool { return r >= utf8.RuneSelf && unicode.Is(chinese, r) }
