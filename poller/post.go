package poller

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/store"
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
	guid             string
	link             string // resolved, but not yet judged safe
	title            string // plain text
	summary, content string // HTML that is not yet sanitised
	date             time.Time
	authors          []string
	categories       []string
	media            []store.Media
	image            string
	base             *url.URL // of the URLs in the HTML

	opening string // the start of the plain text, once keys has been called
}

func (p *post) attach(base *url.URL, link, mediaType string, length int64) {
	if len(p.media) == maxListItems {
		return
	}
	link = absolute(base, link)
	if link != "" && !slices.ContainsFunc(p.media, func(m store.Media) bool { return m.URL == link }) {
		p.media = append(p.media, store.Media{URL: link, Type: clip(mediaType, maxName), Length: max(length, 0)})
	}
}

func (p *post) keys() keys {
	body := cmp.Or(p.content, p.summary)
	words := plainText(body)
	if words == "" && p.content != "" {
		words = plainText(p.summary)
	}
	p.opening = strings.Clone(words[:min(len(words), 4*maxSummary+4)])

	k := keys{guid: guidHash(p.guid), title: wordsHash(p.title), text: wordsHash(words)}
	link := p.link
	if link == "" && len(p.media) > 0 {
		link = p.media[0].URL
	}
	k.link, k.path = linkHashes(link)
	if k == (keys{}) {
		k.text = wordsHash(body) // a picture, say, and nothing else
	}
	if !p.date.IsZero() {
		k.date = p.date.Unix()
	}
	return k
}

// headline returns the title, or the first words of a post that has none.
func (p *post) headline() string {
	if title := clip(p.title, maxTitle); title != "" {
		return title
	}
	words := clip(p.opening, maxStandIn)
	if whole := clip(p.opening, maxStandIn+1); whole != words {
		// End on a whole word, unless the script has no spaces to tell by.
		if space := strings.LastIndexByte(strings.TrimSuffix(whole, "…"), ' '); space > len(words)/2 {
			return whole[:space] + "…"
		}
	}
	return words
}

// entry does the costly work, which only what is announced or previewed needs.
func (p *post) entry() store.Entry {
	e := store.Entry{
		GUID:        clip(p.guid, maxGUID),
		URL:         safeURL(p.link),
		Title:       p.headline(),
		Author:      clip(strings.Join(names(p.authors, maxAuthors), ", "), maxName),
		Summary:     clip(p.opening, maxSummary),
		PublishedAt: p.date,
		Categories:  names(p.categories, maxListItems),
		Media:       p.media,
	}
	if p.content != "" && p.summary != "" {
		e.Summary = cmp.Or(clip(plainText(p.summary), maxSummary), e.Summary)
	}
	if e.URL != "" {
		e.LinkKey = crossFeedKey(e.URL)
	}
	html, firstImage, fits := sanitise(cmp.Or(p.content, p.summary), p.base)
	e.ContentHTML, e.Truncated, e.ImageURL = html, !fits, p.image
	for _, m := range p.media {
		if strings.HasPrefix(m.Type, "image/") {
			e.ImageURL = cmp.Or(e.ImageURL, m.URL)
		}
	}
	e.ImageURL = cmp.Or(e.ImageURL, firstImage)
	return e
}

// names returns the distinct ones among the first limit, as plain text.
func names(raw []string, limit int) (list []string) {
	for _, name := range raw[:min(len(raw), limit)] {
		if name = clip(plainTitle(name[:min(len(name), 8*maxName)]), maxName); name != "" && !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}
