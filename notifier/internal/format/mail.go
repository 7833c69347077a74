package format

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/mailurl"
	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/notifier/internal/format/article"
	"github.com/feedlatch/feedlatch/store/model"
)

var mailFormat = Format{
	name:      "mail",
	Batch:     1,
	unlimited: true,
	render:    renderMail,
	// Microsoft takes 30 mails a minute from an account, and SES at first one a second.
	pace:    paced(1, 2*pacedInterval),
	OnePace: true,
	checkURL: func(_ *url.URL, w model.Webhook) error {
		if !mailurl.Is(w.URL) {
			return errors.New("mail needs a URL such as mailto:team@example.org; for this URL, set another format too, such as item")
		}
		_, err := mailurl.Recipient(w.URL)
		return err
	},
}

// A Mail is a message for the relay. It is all that is sent of its [Request],
// so a webhook's own headers never reach it.
type Mail struct {
	To         mailurl.Address
	Subject    string // one line
	Text, HTML string

	// The sender's domain completes these to a Message-ID and a List-Id.
	ID, List string
}

//go:embed mail.html
var mailHTML string

var mailTemplate = template.Must(template.New("mail").Parse(mailHTML))

// A mailPage is what both parts of a mail say.
type mailPage struct {
	Subject  string
	Headline string // of a digest only
	Feeds    []mailFeed
	Footer   string
}

type mailFeed struct {
	Name  string
	Posts []mailPost
}

type mailPost struct {
	Title, Link, Image, Summary, Byline string

	// With "content: full".
	Article template.HTML
	Plain   string // the same, for the plain part
	IsCut   bool
}

// mailArticlesSize is how many bytes a mail's articles share, in each of its two parts. Encoding
// can triple them, and many relays take no more than 10 MB.
const mailArticlesSize = 1 << 20

// mailPostOf returns what a mail says of an event. Unlike a chat, it has room for both
// what an update changed and the whole entry.
func mailPostOf(w model.Webhook, e *model.Event, size int) mailPost {
	m := draftOf(w, *e).chatMessage()
	post := mailPost{Title: m.title, Link: m.link, Image: m.image, Summary: m.summary, Byline: joinFilled(" · ", m.author, readableTime(m.at))}
	if w.Content != model.ContentFull || !IsEntryEvent(e.Type) {
		return post
	}
	src := sourceOf(e)
	plain, whole := article.Read(src, size)
	if plain == nil {
		post.Summary, post.IsCut = text.Clip(cmp.Or(changeBesideTitle(e), e.Entry.Summary), size), e.Entry.Truncated
		return post
	}
	if !whole {
		plain = plain.Cut(size, m.link)
	}
	page := article.ReadPage(src, size)
	post.Article = template.HTML(page.HTML) // ReadPage writes only its own tags, and escapes all else.
	post.Plain, post.IsCut = plainText.Write(plain), !page.Whole
	if changeBesideTitle(e) == "" {
		post.Summary = ""
	}
	if page.HasImage {
		post.Image = ""
	}
	return post
}

func renderMail(d draft) (Request, error) {
	to, err := mailurl.Recipient(d.webhook.URL)
	if err != nil {
		return Request{}, err
	}
	page := mailPageOf(d)
	var marked strings.Builder
	if err := mailTemplate.Execute(&marked, page); err != nil {
		return Request{}, err
	}
	m := &Mail{
		To: to, Subject: breakEncodedWords(page.Subject), Text: page.plain(), HTML: marked.String(),
		// Ids start anew in each store, and a mailbox may drop a mail whose id it has seen.
		ID:   d.id() + "." + strconv.FormatInt(d.webhook.CreatedAt.Unix(), 36),
		List: fmt.Sprintf("webhook-%d.feedlatch", d.webhook.ID),
	}
	shown := http.Header{"To": {to.String()}, "Subject": {m.Subject}, "Content-Type": {"text/plain; charset=utf-8"}}
	return Request{Method: "MAIL", URL: to.URL(), Header: shown, Body: []byte(m.Text), Mail: m}, nil
}

func mailPageOf(d draft) mailPage {
	page := mailPage{Footer: "Sent by feedlatch, for the webhook " + text.Line(d.webhook.Name) + "."}
	var names []string
	for _, events := range groupBy(d.Events, func(e *model.Event) groupKey { return groupKey{feed: e.FeedID} }) {
		feed := mailFeed{Name: draftOf(d.webhook, events[len(events)-1]).chatMessage().feed}
		for i := range events {
			feed.Posts = append(feed.Posts, mailPostOf(d.webhook, &events[i], mailArticlesSize/len(d.Events)))
		}
		page.Feeds = append(page.Feeds, feed)
		names = append(names, feed.Name)
	}
	page.Subject = page.Feeds[0].Posts[0].Title
	if d.Digest {
		page.Headline = d.headline()
		page.Subject = text.Cut(page.Headline+": "+strings.Join(names, ", "), chatTitleLength/2)
	}
	return page
}

func (p mailPage) plain() string {
	paragraphs := []string{p.Headline}
	for _, feed := range p.Feeds {
		paragraphs = append(paragraphs, "== "+feed.Name+" ==")
		for _, post := range feed.Posts {
			paragraphs = append(paragraphs, joinFilled("\n", post.Title, post.Byline, post.Summary, post.Link), post.Plain)
		}
	}
	return joinFilled("\n\n", append(paragraphs, "-- \n"+p.Footer+"\n")...)
}

// breakEncodedWords keeps whoever reads a mail header from decoding "=?UTF-8?B?…?=" in it.
var breakEncodedWords = strings.NewReplacer("=?", "="+zeroWidth+"?").Replace

// checkMail checks what sets mail apart from the formats that are sent over HTTP.
func (p *problems) checkMail(f *Format, w model.Webhook) {
	switch {
	case f != &mailFormat && mailurl.Is(w.URL):
		p.addf("format", "format %s is sent over HTTP; for a mailto: URL, set the format to mail", f.name)
	case f == &mailFormat && len(w.Headers) > 0:
		p.addf("headers", "feedlatch writes all of a mail's headers itself; remove these")
	}
}
