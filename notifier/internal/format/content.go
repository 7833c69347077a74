package format

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"sort"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/notifier/internal/format/article"
	"github.com/feedlatch/feedlatch/store/model"
)

// chatArticleSize is how many bytes of an article are read for a chat. No service takes as many.
const chatArticleSize = 128 << 10

// withArticle renders a message, for a webhook with "content: full" with as much of
// its entry as the service takes. render says how much that is, by errTooLong.
func (d draft) withArticle(render func(draft) (Request, error)) (Request, error) {
	e := &d.Events[0]
	if d.webhook.Content != model.ContentFull || d.Digest || !IsEntryEvent(e.Type) {
		return render(d)
	}
	all, whole := d.chatArticle()
	if whole {
		d.article = all
		if r, err := render(d); !errors.Is(err, errTooLong) {
			return r, err
		}
	}
	rest := webLink(leadsTo(e.Entry))
	r, err := longest(all.Size(), func(size int) (Request, error) {
		d.article = all.Cut(size, rest)
		return render(d)
	})
	if errors.Is(err, errTooLong) {
		d.article = nil
		return render(d)
	}
	return r, err
}

// longest returns the request of the greatest size, up to most, that is not too long.
func longest(most int, render func(size int) (Request, error)) (Request, error) {
	best, bestErr := Request{}, errTooLong
	sort.Search(most+1, func(size int) bool {
		r, err := render(size)
		if errors.Is(err, errTooLong) {
			return true
		}
		best, bestErr = r, err
		return false
	})
	return best, bestErr
}

// chatArticle returns what a full message says of its entry. An update that is a
// message of its own says what changed, since the first message has the rest.
func (d draft) chatArticle() (a article.Article, whole bool) {
	e := &d.Events[0]
	if change := changeBesideTitle(e); change != "" && !d.webhook.EditUpdates {
		return article.Of(text.Clip(change, chatArticleSize)), true
	}
	a, whole = article.Read(sourceOf(e), chatArticleSize)
	if a == nil {
		return article.Of(text.Clip(e.Entry.Summary, chatArticleSize)), !e.Entry.Truncated
	}
	return a, whole
}

// markingStruck returns a draft whose first entry's plain texts say what its content strikes out, as
// an article does by itself. The stored texts cannot, since payloads and the search for edits have them.
func (d draft) markingStruck() draft {
	if d.article != nil {
		return d
	}
	strikes := article.StrikesOf(d.Events[0].Entry.ContentHTML)
	if strikes == nil {
		return d
	}
	mark := func(s string) string { return strikes.Mark(text.Clip(s, 2*chatSummaryLength), plainText.Struck) }
	d.Events = slices.Clone(d.Events)
	e := &d.Events[0]
	e.ChangedText = mark(changeBesideTitle(e))
	if standInWords(e.Entry) != "" {
		e.Entry.Title = mark(e.Entry.Title)
	}
	e.Entry.Summary = mark(e.Entry.Summary)
	return d
}

// sourceOf returns an entry's content, whose links are to be as webLink returns them.
func sourceOf(e *model.Event) article.Source {
	base, _ := url.Parse(cmp.Or(webLink(e.Entry.URL), webLink(e.Feed.SiteURL))) // webLink has parsed it
	return article.Source{HTML: e.Entry.ContentHTML, Resolve: func(reference string) string {
		u, err := cmp.Or(base, new(url.URL)).Parse(reference)
		if err != nil {
			return ""
		}
		return webLink(u.String())
	}}
}

// The marks of code are the same in Markdown and in what resembles it.
var (
	backticks = article.Both("`")
	fences    = [2]string{"```\n", "\n```"}
)

// commandInCode finds a mention or a command, or else an @ that follows a word.
var commandInCode = regexp.MustCompile(`(?i)<(!(all|channel|everyone|here)|/?at\b|users/|https?:)|\{\{(date|time)|[a-z0-9]?@(everyone|here|room)?`)

// disarmCode keeps code from pinging anyone, in a service that looks there too. People
// copy code, so it leaves the @ of "git@example.org" and "left-pad@1.3" alone.
func disarmCode(code string) string {
	return commandInCode.ReplaceAllStringFunc(code, func(found string) string {
		switch {
		case found[0] == '<', found[0] == '{':
			return found[:1] + zeroWidth + found[1:]
		case len(found) > 1 && found[len(found)-1] == '@':
			return found
		}
		return unping(found)
	})
}

// plainStyle is for where no markup is read. Texts and links pass through the two functions.
func plainStyle(escape, link func(string) string) *article.Style {
	return &article.Style{
		Escape: escape, EscapeCode: escape, QuoteLine: "> ", Bullet: bullet, Nests: true,
		Struck: [2]string{"[struck out: ", "]"},
		Anchor: func(target, line string) string {
			switch {
			case link(target) == "":
				return escape(line)
			case webLink(line) == target:
				return link(target)
			}
			return escape(line) + " (" + link(target) + ")"
		},
	}
}

var plainText = plainStyle(verbatim, verbatim)

// isForPeople reports whether the format words a message, rather than passing on an entry's fields.
func (f *Format) isForPeople() bool { return f.markup != nil || f == &mailFormat }

func (p *problems) checkContent(f *Format, w model.Webhook) {
	if w.Content != "" && !f.isForPeople() {
		p.addf("content", "format %s always gets the whole entry, so leave content at summary; full and none are for %s",
			f.name, namesWith((*Format).isForPeople))
	}
}
