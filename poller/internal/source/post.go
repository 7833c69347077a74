package source

import (
	"cmp"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/store/model"
)

// The limits on what is kept of an entry. Text is counted in characters.
const (
	MaxContent   = 1 << 20 // bytes
	MaxTitle     = 1000
	MaxSummary   = 1000
	MaxName      = 200
	MaxAuthors   = 20
	MaxListItems = 100 // categories, and media

	maxStandIn = 80 // of the first words that stand in for a title
	maxGUID    = 2000
	maxStart   = 4 << 10 // bytes of HTML; see [Post.entry]
)

// A Post is an entry as its publisher wrote it, in any kind of source.
type Post struct {
	GUID               string
	Link               string // resolved, but not yet checked by SafeURL
	About              string // the page that a link post is about, if that is not Link; absolute
	LinkKind           identity.LinkKind
	Bare               bool   // the source lists addresses, not posts; see [Post.fields]
	Title              string // plain text
	ShownTitle         string // in place of Title, which is hashed, if that holds ruby readings
	Summary, Content   string // HTML that is not yet sanitised
	Published, Updated time.Time
	Authors            []string
	Categories         []string
	Media              []model.Media
	Base               *url.URL // of the URLs in the HTML

	Image      string // the one that the publisher names as the entry's
	Thumbnail  string
	LastImage  string      // used if there is no other, such as a podcast's cover
	Renditions []Rendition // of any of these, or of Media

	selected bool   // by selectors
	words    string // the plain text, as it is hashed
}

// Attach adds a file, whose URL is absolute or empty.
func (p *Post) Attach(link, mediaType string, length int64) {
	listed := slices.ContainsFunc(p.Media, func(m model.Media) bool { return m.URL == link })
	if link != "" && !listed && len(p.Media) < MaxListItems {
		p.Media = append(p.Media, model.Media{URL: link, Type: text.Clip(mediaType, MaxName), Length: max(length, 0)})
	}
}

// extractText fills in the plain text.
func (p *Post) extractText() {
	p.words = text.Visible(p.Content)
	if p.words == "" {
		p.words = text.Visible(p.Summary)
	}
}

func (p *Post) fields() identity.Fields {
	link, kind := p.Link, p.LinkKind
	if link == "" && len(p.Media) > 0 {
		link, kind = p.Media[0].URL, identity.LinkToFile
	}
	f := identity.Fields{
		GUID:     p.GUID,
		Link:     link,
		LinkKind: kind,
		Selected: p.selected,
		Title:    p.Title,
		Text:     p.words,
		HTML:     cmp.Or(p.Content, p.Summary),
		Date:     cmp.Or(p.Published, p.Updated),
		Updated:  p.Updated,
	}
	if p.Bare {
		// Its modification makes nothing new, and only its last words can show that it has moved.
		f.Date, f.Text = p.Published, wordedSlug(link)
	}
	return f
}

// headline returns the title, or the first words of a post that has none.
func (p *Post) headline() string {
	if title := text.Clip(cmp.Or(p.ShownTitle, p.Title), MaxTitle); title != "" {
		return title
	}
	if p.Bare {
		return text.Clip(TitleFromURL(p.Link), MaxTitle)
	}
	opening := p.firstWords()
	words := text.Clip(opening, maxStandIn)
	if whole := text.Clip(opening, maxStandIn+1); whole != words {
		// End on a whole word, unless the script has no spaces to tell by.
		if space := strings.LastIndexByte(strings.TrimSuffix(whole, "…"), ' '); space > len(words)/2 {
			return whole[:space] + "…"
		}
	}
	return words
}

// rubyWrapper matches the tags of a ruby that [Sanitise] would take for text.
var rubyWrapper = regexp.MustCompile(`</?(?i:rb|rtc)>`)

// size is about how many bytes the post took in its document.
func (p *Post) size() int {
	const markup = 100
	return markup + len(p.Title) + len(p.Link) + len(p.Summary) + len(p.Content)
}

// entry does the costly work, which only what is announced or previewed needs. Unless it is
// to be whole, it has no content, and its summary and picture are from the start of its HTML.
func (p *Post) entry(whole bool) model.Entry {
	if !whole {
		start := *p
		start.Summary, start.Content = startOf(p.Summary), startOf(p.Content)
		e := start.entry(true)
		if start.size() < p.size() {
			e.ContentHTML, e.Truncated = "", true
		}
		return e
	}
	e := model.Entry{
		GUID:        text.Clip(p.GUID, maxGUID),
		URL:         SafeURL(p.Link),
		Title:       p.headline(),
		Author:      text.Clip(strings.Join(names(p.Authors, MaxAuthors), ", "), MaxName),
		Summary:     text.Clip(p.summary(), MaxSummary),
		PublishedAt: cmp.Or(p.Published, p.Updated),
		Categories:  names(p.Categories, MaxListItems),
		Media:       p.Media,
	}
	if e.URL != "" {
		e.LinkKey = identity.LinkKey(e.URL)
	}
	var fits bool
	e.ContentHTML, fits = Sanitise(rubyWrapper.ReplaceAllString(p.shownContent(), ""), p.Base)
	e.Truncated = !fits
	e.ImageURL = largest(p.picture(), p.Renditions)
	return e
}

// shownContent starts with a link post's link, where no cut can lose it. It is not
// hashed, and adds only one word to what filters see.
func (p *Post) shownContent() string {
	content, about := cmp.Or(p.Content, p.Summary), html.EscapeString(p.About)
	if p.About == "" || p.About == p.Link || strings.Contains(content, `"`+about+`"`) {
		return content
	}
	return `<p><a href="` + about + `">Link</a></p>` + content
}

// startOf cuts long HTML, but not within a tag or a character.
func startOf(fragment string) string {
	if len(fragment) <= maxStart {
		return fragment
	}
	start := fragment[:maxStart]
	if open := strings.LastIndexByte(start, '<'); open > strings.LastIndexByte(start, '>') {
		start = start[:open]
	}
	return strings.ToValidUTF8(start, "")
}

// names returns the distinct ones among the first limit, as plain text.
func names(raw []string, limit int) (list []string) {
	for _, name := range raw[:min(len(raw), limit)] {
		name = text.Clip(PlainTitle(name[:min(len(name), 8*MaxName)]), MaxName)
		if name != "" && !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}
