package human

import (
	"strings"
	"unicode"
)

// Printable replaces the characters that would act on a terminal, or that XML does not allow.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}
