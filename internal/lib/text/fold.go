package text

import (
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Tidy removes the differences that a reader cannot see: of spacing, of soft
// hyphens and of Unicode composition.
func Tidy(s string) string {
	if isPlain(s) {
		return s
	}
	return norm.NFC.String(Line(strings.ReplaceAll(s, "\u00ad", "")))
}

// Fold returns the same string for all spellings that differ only in case.
// Tags are compared in this form everywhere, and so are a filter's words.
func Fold(s string) string { return FoldTidy(Tidy(s)) }

// ContainsFolded reports whether a list has s, compared as [Fold] writes them.
func ContainsFolded(list []string, s string) bool {
	folded := Fold(s)
	return slices.ContainsFunc(list, func(item string) bool { return Fold(item) == folded })
}

// FoldTidy is [Fold] for what [Tidy] has returned.
func FoldTidy(s string) string {
	if isPlain(s) {
		return foldPlain(s)
	}
	folded := strings.ToLower(cases.Fold().String(s)) // Package cases swaps the cases of Cherokee.
	return norm.NFC.String(joinLetters(folded))
}

// joinLetters joins what Unicode's folding keeps apart: the Turkish İ and ı,
// whose other case is a plain i or I, and the two apostrophes.
func joinLetters(s string) string {
	s = strings.ReplaceAll(s, "i\u0307", "i")
	s = strings.ReplaceAll(s, "ı", "i")
	return strings.ReplaceAll(s, "’", "'")
}
