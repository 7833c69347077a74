package format

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/notifier/internal/format/article"
	"github.com/feedlatch/feedlatch/store/model"
)

// The parts of a chat message are cut to these lengths, in characters. At four
// bytes a character, and escaped, they are within most limits of most services;
// a format uses [fit] where they are not.
const (
	chatTitleLength   = 200
	chatSummaryLength = 300
	chatNameLength    = 80
	chatLinkLength    = 2000 // bytes; a longer link is left out, since a cut one leads nowhere
)

// A chatMessage is an event as every chat service shows it. Its texts are
// single lines, not yet escaped. Only title and at are always set.
type chatMessage struct {
	title, summary string
	feed, author   string
	link, image    string          // as webLink returns them
	article        article.Article // in place of the summary
	at             time.Time
	kind           model.EventType
}

func (d draft) chatMessage() chatMessage {
	d = d.markingStruck()
	return d.literalMessage().sayingTitleOnce(&d.Events[0])
}

// literalMessage has the entry's title and text as they are, even if one repeats the other.
func (d draft) literalMessage() chatMessage {
	e := &d.Events[0]
	m := chatMessage{kind: e.Type, at: e.CreatedAt, feed: "feedlatch"}
	if IsEntryEvent(e.Type) {
		m.title, m.feed, m.author = e.Entry.Title, chatFeed(e), e.Entry.Author
		m.link, m.article = webLink(leadsTo(e.Entry)), d.article
		if d.webhook.Content != model.ContentNone {
			m.image = webLink(e.Entry.ImageURL)
		}
		if d.webhook.Content != model.ContentNone && m.article == nil {
			m.summary = cmp.Or(changeBesideTitle(e), e.Entry.Summary)
		}
		// Services refuse a message for a date in the year 1 or 20000.
		if at := e.Entry.PublishedAt; e.Type == model.ItemCreated && at.Unix() > 0 && at.Year() < 3000 {
			m.at = at
		}
	} else {
		m.title, m.summary = noticeOf(e)
		m.link = webLink(e.Feed.SiteURL)
	}
	if m.at.IsZero() {
		m.at = time.Now()
	}
	if text.Line(m.summary) == text.Line(m.title) {
		m.summary = ""
	}
	m.title = chatTitle(e, m.title)
	m.summary = text.Cut(text.Line(m.summary), chatSummaryLength)
	m.author = text.Cut(text.Line(m.author), chatNameLength)
	if m.author == m.feed {
		m.author = ""
	}
	return m
}

// changeBesideTitle returns what an update changed, unless its title shows that.
func changeBesideTitle(e *model.Event) string {
	if e.ChangedText == e.Entry.Title {
		return ""
	}
	return e.ChangedText
}

// testMark tells people that an entry was sent as a test.
const testMark = "[Test]"

// isTestEntry reports whether an event would pass for news without a mark. A ping would not.
func isTestEntry(e *model.Event) bool { return e.Test && IsEntryEvent(e.Type) }

var chatPrefixes = map[model.EventType]string{
	model.ItemUpdated:    "Updated: ",
	model.FeedFailing:    "⚠️ ",
	model.FeedSilent:     "⚠️ ",
	model.FeedGap:        "⚠️ ",
	model.WebhookFailing: "⚠️ ",
	model.FeedRecovered:  "✅ ",
}

// source names the feed and the author.
func (m chatMessage) source() string { return joinFilled(" · ", m.feed, m.author) }

// byline is the source and the time, for services that cannot show a time in the reader's zone.
func (m chatMessage) byline() string { return joinFilled(" · ", m.source(), readableTime(m.at)) }

// marked writes the message in a service's markup, in which "_" makes italics.
func (m chatMessage) marked(in *markup, style *article.Style) string {
	title := in.escape(m.title)
	if m.link != "" {
		title = in.anchor(m.link, m.title)
	}
	return m.around(in.bold+title+in.bold, style, "_"+in.escape(m.byline())+"_")
}

// around puts the summary or the article between two lines that are already in the style's markup.
func (m chatMessage) around(first string, style *article.Style, last string) string {
	if m.article == nil {
		return joinFilled("\n", first, style.Escape(m.summary), last)
	}
	return joinFilled("\n\n", first, style.Write(m.article), last)
}

// above puts the owner's words above the draft's article, if it has one.
func (d draft) above(words string, style *article.Style) string {
	return joinFilled("\n\n", words, style.Write(d.article))
}

// joinFilled joins the parts that are not empty.
func joinFilled(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
}
