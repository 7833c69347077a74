package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/term"

	"github.com/feedlatch/feedlatch/internal/lib/text"
)

// A printer writes for a person. Whatever its methods are given as a value is
// taken as plain text, so nothing from a feed or a receiver can move the cursor.
// It is safe for concurrent use.
type printer struct {
	terminal bool
	color    bool
	width    int // in columns; zero if lines may be of any length

	mu  sync.Mutex
	w   io.Writer
	err error
}

func newPrinter(f *os.File) *printer {
	p := &printer{w: f, terminal: term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"}
	if p.terminal {
		p.color = os.Getenv("NO_COLOR") == ""
		p.width, _, _ = term.GetSize(int(f.Fd()))
	}
	return p
}

// Write passes b on as it is.
func (p *printer) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	n, err := p.w.Write(b)
	if p.err == nil {
		p.err = err
	}
	return n, err
}

// failure returns the first error of a write.
func (p *printer) failure() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

// A span is text with a colour, made by one of the functions below.
type span struct {
	text     string
	sgr      string
	cuttable bool // a table may cut it to fit the terminal
}

func plain(s string) span   { return span{text: s} }
func strong(s string) span  { return span{text: s, sgr: "1"} }
func faint(s string) span   { return span{text: s, sgr: "2"} }
func bad(s string) span     { return span{text: s, sgr: "31"} }
func good(s string) span    { return span{text: s, sgr: "32"} }
func caution(s string) span { return span{text: s, sgr: "33"} }
func accent(s string) span  { return span{text: s, sgr: "36"} }

// spanOf returns any value as a span that is fit for one line.
func spanOf(v any) span {
	s, ok := v.(span)
	if !ok {
		s = plain(fmt.Sprint(v))
	}
	s.text = text.Line(s.text)
	return s
}

func (p *printer) paint(s span) string {
	if !p.color || s.sgr == "" || s.text == "" {
		return s.text
	}
	return "\x1b[" + s.sgr + "m" + s.text + "\x1b[0m"
}

// line prints a formatted line. Any argument may be a span.
func (p *printer) line(format string, args ...any) {
	safe := make([]any, len(args))
	for i, arg := range args {
		safe[i] = arg
		if !reflect.ValueOf(arg).CanInt() {
			safe[i] = p.paint(spanOf(arg))
		}
	}
	fmt.Fprintf(p, format+"\n", safe...)
}

// heading starts a part of a report.
func (p *printer) heading(title string) { p.line("\n%s", strong(title)) }

// block prints text of many lines, each after indent, and keeps its spacing.
// Control characters are shown as escapes.
func (p *printer) block(indent, s string) {
	var b strings.Builder
	for line := range strings.Lines(s) {
		line = strings.TrimRight(line, "\r\n")
		if line != "" {
			b.WriteString(indent + escapeControls(line))
		}
		b.WriteByte('\n')
	}
	fmt.Fprint(p, b.String())
}

// labelled prints a message of any number of lines after a word such as "error:".
func (p *printer) labelled(label span, message string) {
	fmt.Fprint(p, p.paint(label), " ")
	p.block("", message)
}

// json prints v indented.
func (p *printer) json(v any) error { return p.encode(v, "  ") }

// jsonLine prints v on one line, as one of a stream.
func (p *printer) jsonLine(v any) error { return p.encode(v, "") }

func (p *printer) encode(v any, indent string) error {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	// JSON lets some controls through. Their escapes mean the same to a parser.
	_, err := io.WriteString(p, escapeControls(b.String()))
	return err
}

func escapeControls(s string) string {
	var b strings.Builder
	for _, r := range s {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
