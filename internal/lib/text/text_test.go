package text

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestLine(t *testing.T) {
	for in, want := range map[string]string{
		"":                              "",
		"  one\r\n\ttwo\u00a0 three\n":  "one two three",
		"one\u2028two\u0085three":       "one two three",
		"\x1b[2Jclear\x00\x07\u009b":    "[2Jclear",
		"a \x00 b":                      "a b",
		"photo\u202egpj.exe\u2066":      "photogpj.exe",
		"caf\xe9":                       "caf\ufffd",
		"\U0001F469\u200d\U0001F4BB 日本": "\U0001F469\u200d\U0001F4BB 日本",
	} {
		if got := Line(in); got != want {
			t.Errorf("Line(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestLineCleansAnyBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		got := Line(string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")))
		if !utf8.ValidString(got) || strings.ContainsFunc(got, unicode.IsControl) || Line(got) != got {
			t.Fatalf("got %q", got)
		}
	})
}

func TestCut(t *testing.T) {
	for _, tc := range []struct {
		in    string
		limit int
		want  string
	}{
		{"", 3, ""},
		{"abc", 3, "abc"},
		{"abcd", 3, "ab…"},
		{"abcd", 1, "…"},
		{"abcd", 0, ""},
		{"abcd", -1, ""},
		{"ab  cdef", 5, "ab…"},
		{"日本語", 3, "日本語"},
		{"日本語です", 3, "日本…"},
	} {
		if got := Cut(tc.in, tc.limit); got != tc.want {
			t.Errorf("Cut(%q, %d) = %q, want %q", tc.in, tc.limit, got, tc.want)
		}
	}
}

func TestCutKeepsAPrefixWithinTheLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in, limit := rapid.String().Draw(t, "text"), rapid.IntRange(1, 20).Draw(t, "limit")
		got := Cut(in, limit)
		if !utf8.ValidString(got) || utf8.RuneCountInString(got) > limit || !strings.HasPrefix(in, strings.TrimSuffix(got, "…")) {
			t.Fatalf("got %q", got)
		}
	})
}
