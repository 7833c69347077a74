package text

import (
	"regexp"
	"slices"
	"testing"
	"unicode"
)

func TestTypedWords(t *testing.T) {
	for title, want := range map[string][]string{
		"Don’t  panic!":          {"dont panic", "don t panic"},
		"Don´t":                  {"dont", "don t"},
		"Hawaiʻi":                {"hawaii", "hawai i"},
		"L'ÉTÉ":                  {"lete", "l ete"},
		"Łódź — Tromsø":          {"lodz tromso"},
		"Đà Nẵng":                {"da nang"},
		"Straße, STRAẞE":         {"strasse strasse"},
		"Æsop Œuvre Ǽ":           {"aesop oeuvre ae"},
		"Diyarbakır İstanbul":    {"diyarbakir istanbul"},
		"Þórður Gəncə Ɗan":       {"thordur gence dan"},
		"Paral·lel tea\u00adpot": {"parallel teapot"},
		"ΟΔΌΣ οδός":              {"οδοσ οδοσ"},
		"C++ and C#":             {"c++ and c#"},
		"हिन्दी 東京":              {"हिन्दी 東京"},
		"’ 🎉":                    nil,
	} {
		if got := TypedWords(title); !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", title, got, want)
		}
	}
}

func TestEveryLetterOfEuropeIsMadePlain(t *testing.T) {
	plain := regexp.MustCompile(`^[a-z]+$`)
	for r := 'À'; r <= 'ſ'; r++ {
		if unicode.IsLetter(r) && !plain.MatchString(TypedWords(string(r))[0]) {
			t.Errorf("%c gives %q", r, TypedWords(string(r)))
		}
	}
}
