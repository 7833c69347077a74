package parse

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/store/model"
)

// The limits on what is kept of an entry. Text is counted in characters.
const (
	maxContent   = 1 << 20 // bytes
	maxTitle     = 1000
	maxSummary   = 1000
	maxStandIn   = 80 // of the first words that stand in for a title
	maxName      = 200
	maxGUID      = 2000
	maxAuthors   = 20
	maxListItems = 100 // categories, and media
)

// A post is an entry as its publisher wrote it, in any format.
type post struct {
	guid               string
	link               string // resolved, but not yet judged safe
	inPage             bool   // it was selected from a page, and has no page of its own
	title              string // plain text
	summary, content   string // HTML that is not yet sanitised
	published, updated time.Time
	authors            []string
	categories         []string
	media              []model.Media
	base               *url.URL // of the URLs in the HTML

	image     string // the one that the publisher names as the entry's
	thumbnail string
	lastImage string // stands in if there is no other, such as a podcast's cover

	words   string // the plain text
	opening string // its start
}

// attach adds a file, whose URL is absolute or empty.
func (p *post) attach(link, mediaType string, length int64) {
	listed := slices.ContainsFunc(p.media, func(m model.Media) bool { return m.URL == link })
	if link != "" && !listed && len(p.media) < maxListItems {
		p.media = append(p.media, model.Media{URL: link, Type: text.Clip(mediaType, maxName), Length: max(length, 0)})
	}
}

// extractText fills in the plain text.
func (p *post) extractText() {
	p.words = text.Visible(p.content)
	if p.words == "" {
		p.words = text.Visible(p.summary)
	}
	p.opening = p.words[:min(len(p.words), utf8.UTFMax*(maxSummary+1))]
}

func (p *post) fields() identity.Fields {
	link := p.link
	if link == "" && len(p.media) > 0 {
		link = p.media[0].URL
	}
	return identity.Fields{
		GUID:       p.guid,
		Link:       link,
		LinkIsFile: link != p.link,
		InPage:     p.inPage,
		Title:      p.title,
		Text:       p.words,
		HTML:       cmp.Or(p.content, p.summary),
		Date:       cmp.Or(p.published, p.updated),
		Updated:    p.updated,
	}
}

// headline returns the title, or the first words of a post that has none.
func (p *post) headline() string {
	if title := text.Clip(p.title, maxTitle); title != "" {
		return title
	}
	words := text.Clip(p.opening, maxStandIn)
	if whole := text.Clip(p.opening, maxStandIn+1); whole != words {
		// End on a whole word, unless the script has no spaces to tell by.
		if space := strings.LastIndexByte(strings.TrimSuffix(whole, "…"), ' '); space > len(words)/2 {
			return whole[:space] + "…"
		}
	}
	return words
}

// entry does the costly work, which only what is announced or previewed needs.
func (p *post) entry() model.Entry {
	e := model.Entry{
		GUID:        text.Clip(p.guid, maxGUID),
		URL:         safeURL(p.link),
		Title:       p.headline(),
		Author:      text.Clip(strings.Join(names(p.authors, maxAuthors), ", "), maxName),
		Summary:     text.Clip(p.opening, maxSummary),
		PublishedAt: cmp.Or(p.published, p.updated),
		Categories:  names(p.categories, maxListItems),
		Media:       p.media,
	}
	if p.content != "" && p.summary != "" {
		e.Summary = cmp.Or(text.Clip(text.Visible(p.summary), maxSummary), e.Summary)
	}
	if e.URL != "" {
		e.LinkKey = identity.LinkKey(e.URL)
	}
	var fits bool
	e.ContentHTML, fits = sanitise(cmp.Or(p.content, p.summary), p.base)
	e.Truncated = !fits
	e.ImageURL = p.picture()
	return e
}

// names returns the distinct ones among the first limit, as plain text.
func names(raw []string, limit int) (list []string) {
	for _, name := range raw[:min(len(raw), limit)] {
		name = text.Clip(plainTitle(name[:min(len(name), 8*maxName)]), maxName)
		if name != "" && !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}
