package cli

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"github.com/rivo/uniseg"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func printed(p *printer, write func(*printer)) string {
	var b strings.Builder
	p.w = &b
	write(p)
	return b.String()
}

func sampleTable() *table {
	t := newTable("NAME", "N", "TITLE", "END")
	t.add("東京", 5, cuttable("今日の東京都のニュースと天気予報"), "a")
	t.add("cafe\u0301", 1200, cuttable("A family 👨‍👩‍👧 goes on a rather long holiday"), "")
	return t
}

func TestTableAlignsWideCharacters(t *testing.T) {
	got := printed(&printer{}, func(p *printer) { p.table(sampleTable()) })
	want := "NAME     N  TITLE                                      END\n" +
		"東京     5  今日の東京都のニュースと天気予報           a\n" +
		"cafe\u0301  1200  A family 👨‍👩‍👧 goes on a rather long holiday  -\n"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTableCutsOnlyLooseCells(t *testing.T) {
	const narrowest = len("NAME  1200  ") + narrowestCut + len("  END")
	for width := 1; width < 70; width++ {
		got := printed(&printer{width: width}, func(p *printer) { p.table(sampleTable()) })
		for line := range strings.Lines(got) {
			if n := uniseg.StringWidth(line); n > max(width, narrowest) {
				t.Errorf("at width %d, a line has %d columns: %q", width, n, line)
			}
		}
		if !strings.Contains(got, "東京     5") || strings.Contains(got, "👨") && !strings.Contains(got, "👨‍👩‍👧") {
			t.Errorf("at width %d, a name or a character was cut:\n%s", width, got)
		}
	}
}

func TestSheetWrapsBetweenWords(t *testing.T) {
	var s sheet
	s.add("Error", "one two three four five")
	s.add("Absent", "", "so is this")
	s.add("URL", "https://example.org/a/long/path", "ok")
	want := "  Error  one two three\n         four five\n  URL    https://example.org/a/long/path\n         ok\n"
	if diff := cmp.Diff(want, printed(&printer{width: 24}, func(p *printer) { p.sheet(s) })); diff != "" {
		t.Error(diff)
	}
}

func TestTextNeverMovesTheCursor(t *testing.T) {
	const hostile = "a\x1b[2J\x1b]0;title\a\r\b\u009b1A\x9b\x7f\u202ez"
	ownColours := regexp.MustCompile("\x1b\\[\\d+m")
	for name, write := range map[string]func(*printer){
		"line": func(p *printer) {
			p.line("%s %s %s %s", hostile, bad(hostile), wire.NullString(hostile), errors.New(hostile))
		},
		"heading":  func(p *printer) { p.heading(hostile) },
		"block":    func(p *printer) { p.block("", hostile) },
		"labelled": func(p *printer) { p.labelled(bad("error:"), hostile) },
		"columns":  func(p *printer) { p.columns([]int{3}, hostile, good(hostile)) },
		"json":     func(p *printer) { _ = p.json(json.RawMessage("\"a\u009b\x7f\u202ez\"")) },
		"table": func(p *printer) {
			rows := newTable()
			rows.add(hostile, cuttable(hostile))
			p.table(rows)
		},
		"sheet": func(p *printer) {
			var s sheet
			s.add(hostile, hostile, faint(hostile))
			p.sheet(s)
		},
	} {
		got := ownColours.ReplaceAllString(printed(&printer{color: true}, write), "")
		moves := func(r rune) bool { return r != '\n' && unicode.IsControl(r) || r == '\u202e' }
		if strings.ContainsFunc(got, moves) || strings.Contains(strings.ToValidUTF8(got, "\x00"), "\x00") || !strings.Contains(got, "z") {
			t.Errorf("%s printed %q", name, got)
		}
	}
}

func TestJSONKeepsItsMeaning(t *testing.T) {
	const want = "<a&b>\x1b\u009b\u202e\n世界"
	var got string
	if err := json.Unmarshal([]byte(printed(&printer{}, func(p *printer) { _ = p.json(want) })), &got); err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRelative(t *testing.T) {
	now := time.Date(2026, 3, 2, 12, 0, 0, 0, time.Local)
	for offset, want := range map[time.Duration]string{
		-200 * time.Millisecond: "just now",
		-59 * time.Second:       "59s ago",
		90 * time.Second:        "in 1m",
		-47 * time.Hour:         "47h ago",
		72 * time.Hour:          "in 3d",
		-365 * 24 * time.Hour:   "2025-03-02",
	} {
		if got := relativeTo(now.Add(offset), now); got != want {
			t.Errorf("%v: got %q, want %q", offset, got, want)
		}
	}
	if got := relativeTo(time.Time{}, now); got != "" {
		t.Errorf("an unknown time is %q", got)
	}
}
