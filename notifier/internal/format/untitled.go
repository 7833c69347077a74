package format

import (
	"strings"

	"github.com/feedlatch/feedlatch/notifier/internal/format/article"
	"github.com/feedlatch/feedlatch/store/model"
)

// The poller gives a post without a title its first words for one. A message says them once.

// standInWords returns the words of a title that may be such first words, or else "".
func standInWords(e model.Entry) string {
	words, isCut := strings.CutSuffix(e.Title, "…")
	if !isCut && e.Title != e.Summary {
		return ""
	}
	return words
}

// repeatsTitle reports whether the message's summary or article starts with words that stand in for its title.
func (m chatMessage) repeatsTitle(e model.Entry) bool {
	words := standInWords(e)
	if words == "" {
		return false
	}
	if m.article == nil {
		return strings.HasPrefix(m.summary, words)
	}
	return startsWith(m.article, words)
}

// startsWith compares only letters and digits, since an article adds marks of its own.
func startsWith(a article.Article, words string) bool {
	rest := statusWords(words)
	for _, b := range a {
		for _, span := range b.Spans {
			next := statusWords(span.Text[:min(len(span.Text), 2*len(words))])
			if !strings.HasPrefix(rest, next) || rest == next {
				return rest != "" && strings.HasPrefix(next, rest)
			}
			rest = rest[len(next):]
		}
	}
	return false
}

// sayingTitleOnce is for a service that needs a title, to carry the link. A summary goes on where
// the title ends. An article is left whole, with its links, and so has the feed's name above it.
func (m chatMessage) sayingTitleOnce(e *model.Event) chatMessage {
	switch {
	case !m.repeatsTitle(e.Entry):
	case m.article != nil:
		m.title = chatTitle(e, m.feed)
	default:
		m.summary = "…" + strings.TrimSpace(strings.TrimPrefix(m.summary, strings.TrimSuffix(e.Entry.Title, "…")))
	}
	return m
}
