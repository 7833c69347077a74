// Package opml reads and writes lists of feeds.
//
// What [Write] makes of any part of what [Parse] read parses to the same
// feeds, so a large file can be imported in pieces.
package opml

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/lib/weburl"
)

const (
	maxDepth = 32
	maxTitle = 200

	// MaxTag is the length to which the name of a folder is cut.
	MaxTag = 100
)

// A Feed is an outline with a feed's address.
type Feed struct {
	Line    int // where it starts; Write ignores it
	Title   string
	URL     string
	SiteURL string
	Tags    []string // its folders from the outermost, then its categories

	// Settings are the attributes in feedlatch's namespace, by their names without [Prefix].
	Settings map[string]string

	// Repeats are the later outlines with the same address in any spelling.
	// Write ignores them.
	Repeats []Repeat
}

// Name returns the name that feedlatch had given the feed, or "".
func (f Feed) Name() string { return f.Settings["name"] }

// A Repeat is an outline of a feed that the file has listed before.
type Repeat struct {
	Line  int
	Title string
}

// A Problem is an outline that could not be read.
type Problem struct {
	Line    int
	Title   string
	Message string
}

var (
	errNotOPML = errors.New("not an OPML file, since it does not start with <opml>; " +
		"use your feed reader's export of subscriptions")

	declaredEncoding = regexp.MustCompile(`(?i)^\s*<\?xml[^>]*\sencoding\s*=\s*["']\s*([^"'\s]{1,40})`)
	reference        = regexp.MustCompile(`&[#\w]*;?`)
)

// Parse returns the feeds of an OPML file, and the outlines that it could not
// read. A feed that is listed several times comes once, with all its folders as
// tags, and under https if one of its spellings has that.
//
// Feed readers often export ill-formed XML, so the file is read by HTML's
// rules: they ignore the case of names, and a fault spoils only its own tag.
func Parse(data []byte) ([]Feed, []Problem, error) {
	data, err := toUTF8(data)
	if err != nil {
		return nil, nil, err
	}
	// Text pasted from a web page has no-break spaces between its attributes.
	if noBreak := []byte("\u00a0"); bytes.Contains(data, noBreak) { // ReplaceAll would copy it in any case.
		data = bytes.ReplaceAll(data, noBreak, []byte(" "))
	}
	tokens := html.NewTokenizer(bytes.NewReader(escapeAmpersands(data)))
	tokens.AllowCDATA(true)
	p := parser{line: 1, prefix: Prefix, byURL: map[string]int{}, folders: map[look]bool{}}
	for !p.ended && tokens.Next() != html.ErrorToken {
		tokens.NextIsNotRawText()
		lines := bytes.Count(tokens.Raw(), []byte("\n"))
		if err := p.take(tokens.Token()); err != nil {
			return nil, nil, err
		}
		p.line += lines
	}
	if !p.started {
		return nil, nil, whyNotOPML(data)
	}
	if !p.ended {
		p.report("", "the file ends before </opml>, so feeds may be missing; export it again")
	}
	return p.feeds, p.problemsBesidesFolders(), nil
}

// Count returns how many outlines a file can have at most, without parsing it.
func Count(data []byte) int {
	return bytes.Count(data, []byte("<")) - bytes.Count(data, []byte("</"))
}

func whyNotOPML(data []byte) error {
	switch {
	case len(bytes.TrimSpace(data)) == 0:
		return errors.New("the OPML file is empty; export it again")
	case bytes.IndexByte(data, 0) >= 0:
		return errors.New("not an OPML file, but binary data or UTF-16 without a byte order mark; unpack it, or save it as UTF-8")
	}
	return errNotOPML
}

func toUTF8(data []byte) ([]byte, error) {
	label := "utf-8"
	if m := declaredEncoding.FindSubmatch(data); m != nil {
		label = string(m[1])
	}
	encoding, name := charset.Lookup(label)
	if encoding == nil {
		return nil, fmt.Errorf("the file declares the unknown encoding %q; save it as UTF-8", label)
	}
	if strings.HasPrefix(name, "utf-16") {
		// The declaration could be read as ASCII, so it is wrong.
		encoding = unicode.UTF8
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), data)
	return data, err
}

// escapeAmpersands keeps HTML's rules from finding "®" in "?a=1&reg_id=2".
func escapeAmpersands(data []byte) []byte {
	return reference.ReplaceAllFunc(data, func(m []byte) []byte {
		if bytes.HasSuffix(m, []byte(";")) {
			return m
		}
		return append([]byte("&amp;"), m[1:]...)
	})
}

type parser struct {
	line           int
	started, ended bool
	prefix         string         // of feedlatch's attributes, which an XML tool may have changed
	open           []string       // the folder that each open outline is, or ""
	looks          [maxDepth]look // of the open outlines
	commented      int            // how many open outlines are comments, or inside one
	byURL          map[string]int // positions in feeds, by weburl.Key
	feeds          []Feed
	problems       []Problem

	doubts     []doubt
	folders    map[look]bool // the looks of the outlines that hold others
	shortFeeds bool          // a feed was written without an end tag
}

// A look is how an outline without a feed's address is written. Some exporters give
// their folders a feed's type or a site, so only its look tells an empty one from a broken feed.
type look struct {
	depth      int
	kind, site string
}

// A doubt is an outline with some attributes of a feed, but without its address.
type doubt struct {
	Problem
	look
	hasEndTag bool
}

// problemsBesidesFolders adds to the problems those doubts that are not written as the file's folders are.
func (p *parser) problemsBesidesFolders() []Problem {
	for _, d := range p.doubts {
		isFolder := p.folders[d.look] || d.hasEndTag && p.shortFeeds && d.site == ""
		if !isFolder {
			p.problems = append(p.problems, d.Problem)
		}
	}
	slices.SortStableFunc(p.problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return p.problems
}

func (p *parser) take(t html.Token) error {
	opens := t.Type == html.StartTagToken || t.Type == html.SelfClosingTagToken
	closes := t.Type == html.EndTagToken
	switch {
	case opens && !p.started:
		if t.Data != "opml" {
			return errNotOPML
		}
		p.started = true
		for _, a := range t.Attr {
			if prefix, ok := strings.CutPrefix(a.Key, "xmlns:"); ok && a.Val == namespace {
				p.prefix = prefix + ":"
			}
		}
		p.ended = t.Type == html.SelfClosingTagToken
	case t.Data == "outline" && (p.commented > 0 || opens && isComment(t)):
		// All that is inside a comment is one too.
		if t.Type == html.StartTagToken {
			p.commented++
		} else if closes {
			p.commented--
		}
	case opens && t.Data == "outline":
		if len(p.open) > 0 {
			p.folders[p.looks[len(p.open)-1]] = true
		}
		folder, written := p.outline(t)
		if t.Type == html.StartTagToken {
			if len(p.open) == maxDepth {
				return fmt.Errorf("line %d: outlines are nested more than %d deep; is an </outline> missing?", p.line, maxDepth)
			}
			p.looks[len(p.open)] = written
			p.open = append(p.open, folder)
		}
	case closes && t.Data == "outline" && len(p.open) > 0:
		p.open = p.open[:len(p.open)-1]
	case closes && t.Data == "opml":
		p.ended = true
	}
	return nil
}

func isComment(t html.Token) bool {
	return slices.ContainsFunc(t.Attr, func(a html.Attribute) bool {
		return a.Key == "iscomment" && strings.EqualFold(strings.TrimSpace(a.Val), "true")
	})
}

// outline records a feed, or returns the name and the look of what may be a folder.
func (p *parser) outline(t html.Token) (folder string, written look) {
	attr := func(name string) string {
		if i := slices.IndexFunc(t.Attr, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
			return strings.TrimSpace(t.Attr[i].Val)
		}
		return ""
	}
	f := Feed{
		Line:     p.line,
		Title:    text.Cut(text.Line(cmp.Or(attr("text"), attr("title"))), maxTitle),
		URL:      weburl.WithScheme(attr("xmlurl")),
		SiteURL:  attr("htmlurl"),
		Settings: p.settings(t),
	}
	if f.URL == "" && slices.ContainsFunc(t.Attr, func(a html.Attribute) bool { return strings.ContainsAny(a.Key, `"'<`) }) {
		p.report(f.Title, `the outline is ill-formed; write a " in its text as &quot;`)
		return "", look{}
	}
	if f.URL == "" {
		written = look{len(p.open), strings.ToLower(attr("type")), cmp.Or(f.SiteURL, attr("url"))}
		if written.kind == "rss" || written.kind == "atom" || written.site != "" && written.kind != "folder" {
			problem := Problem{p.line, f.Title, "the outline has no xmlUrl; add its feed's address"}
			p.doubts = append(p.doubts, doubt{problem, written, t.Type == html.StartTagToken})
		}
		return tag(f.Title), written
	}
	p.shortFeeds = p.shortFeeds || t.Type == html.SelfClosingTagToken
	f.Tags = tags(p.open, attr("category"))
	texts := slices.AppendSeq(append([]string{f.URL}, f.Tags...), maps.Values(f.Settings))
	if strings.ContainsRune(strings.Join(texts, ""), utf8.RuneError) {
		p.report(f.Title, "its address, folder or a setting is not in the file's declared encoding; save the file as UTF-8")
	} else {
		p.add(f)
	}
	return "", look{}
}

func (p *parser) settings(t html.Token) (settings map[string]string) {
	for _, a := range slices.Backward(t.Attr) { // of two with one name, the first counts
		name, isOurs := strings.CutPrefix(a.Key, p.prefix)
		if value := strings.TrimSpace(a.Val); isOurs && value != "" {
			if settings == nil {
				settings = map[string]string{}
			}
			settings[name] = value
		}
	}
	return settings
}

func (p *parser) add(f Feed) {
	key := weburl.Key(f.URL)
	if i, listed := p.byURL[key]; listed && areTwo(p.feeds[i], f) {
		key = f.Name() + " " + f.URL
	}
	i, listed := p.byURL[key]
	if !listed {
		p.byURL[key] = len(p.feeds)
		p.feeds = append(p.feeds, f)
		return
	}
	first := &p.feeds[i]
	first.Tags = merge(first.Tags, f.Tags...)
	first.Repeats = append(first.Repeats, Repeat{f.Line, f.Title})
	if first.Settings == nil {
		first.Settings = f.Settings
	}
	if isHTTPS(f.URL) && !isHTTPS(first.URL) {
		first.URL = f.URL
	}
}

// areTwo reports whether outlines with spellings of one address are different feeds all the same.
func areTwo(a, b Feed) bool {
	if a.Name() != "" && b.Name() != "" {
		return a.Name() != b.Name()
	}
	return (a.Settings != nil || b.Settings != nil) && Fragment(a.URL) != Fragment(b.URL)
}

// Fragment returns the end of an address by which feedlatch tells apart two feeds of one page.
func Fragment(address string) string {
	_, fragment, _ := strings.Cut(address, "#")
	return fragment
}

func isHTTPS(address string) bool { return strings.HasPrefix(strings.ToLower(address), "https:") }

func (p *parser) report(title, message string) {
	p.problems = append(p.problems, Problem{p.line, title, message})
}

// tags adds to folders an outline's categories: a list with commas, in which
// one that starts with a slash is a path of folders.
func tags(folders []string, categories string) []string {
	all := merge(nil, folders...)
	for category := range strings.SplitSeq(categories, ",") {
		if path, ok := strings.CutPrefix(strings.TrimSpace(category), "/"); ok {
			for folder := range strings.SplitSeq(path, "/") {
				all = merge(all, tag(folder))
			}
		} else {
			all = merge(all, tag(category))
		}
	}
	return all
}

func tag(folder string) string {
	return text.Cut(strings.TrimLeft(text.Line(strings.ReplaceAll(folder, ",", " ")), "/ "), MaxTag)
}

// merge appends the spellings that are new; an import then drops those of one tag.
// Only the first few are compared, which
// keeps the time linear; a feed with more has too many to be imported.
func merge(tags []string, more ...string) []string {
	for _, t := range more {
		if t != "" && !slices.Contains(tags[:min(len(tags), 2*maxDepth)], t) {
			tags = append(tags, t)
		}
	}
	return tags
}
