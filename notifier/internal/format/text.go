package format

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/notifier/internal/format/bodytemplate"
	"github.com/feedlatch/feedlatch/store/model"
)

// A markup is how a chat service wants its text written.
type markup struct {
	escape func(line string) string // makes a feed's text literal
	link   func(link string) string // makes a link safe, alone or as a link's target
	label  func(line string) string // replaces escape between a link's square brackets; may be nil

	// For [chatMessage.marked] and [draft.markedDigest].
	anchor func(link, line string) string // line is not yet escaped
	bold   string                         // stands on both sides

	// post makes the request for a text that is already in the markup, followed by the draft's article.
	post func(d draft, marked string) (Request, error)
	// check returns why the service would refuse a text. It may be nil.
	check func(marked string) error
}

const (
	maxTextSource = 4000 // bytes

	// A value that a text prints is cut to longestValue characters, and to as
	// few as shortestValue if the message would otherwise be too long.
	longestValue  = 2000
	shortestValue = 30
)

// renderText makes the message in the owner's words. If those fail for this
// entry, it makes the usual message, so that no post is lost to a template.
func (f *Format) renderText(d draft) (Request, error) {
	r, marked, err := f.markup.render(d)
	if errors.Is(err, errTooLong) && len(d.Events) > 1 {
		return r, err // Split makes smaller digests
	}
	if err != nil {
		return f.renderUsual(d)
	}
	return d.withArticle(func(d draft) (Request, error) { return f.markup.post(d, marked) })
}

// render shortens the printed values until the message fits. Cutting the
// message itself could leave the owner's markup open.
func (m *markup) render(d draft) (r Request, marked string, err error) {
	for valueLength := longestValue; valueLength >= shortestValue; valueLength /= 2 {
		marked, err = m.run(d, valueLength)
		if errors.Is(err, bodytemplate.ErrTooLarge) {
			err = errTooLong
		}
		if err == nil {
			r, err = m.post(d, marked)
		}
		if !errors.Is(err, errTooLong) || len(d.Events) > 1 {
			return r, marked, err
		}
	}
	return Request{}, "", errTooLong
}

var errEmptyText = errors.New("the text comes out empty")

var usesItems = regexp.MustCompile(`\.Items\b`)

// run fills in the webhook's text. A text that does not use .Items describes
// one entry, so a digest repeats it for each.
func (m *markup) run(d draft, valueLength int) (string, error) {
	var runs []templateData
	if d.Digest && !usesItems.MatchString(d.webhook.Text) {
		for _, item := range templateItemsOf(d) {
			runs = append(runs, templateData{item, []templateItem{item}})
		}
	} else {
		runs = []templateData{templateDataOf(d)}
	}
	var parts []string
	for _, data := range runs {
		links := map[string]bool{}
		data.cleanForChat(links)
		for i := range data.Items {
			data.Items[i].cleanForChat(links)
		}
		quote := func(before []byte, value string, encoded bool) string {
			if encoded || links[value] {
				return m.link(value)
			}
			escape := m.escape
			if m.label != nil && inBrackets(before) {
				escape = m.label
			}
			return breakCommand(before) + escape(text.Cut(text.Line(value), valueLength))
		}
		part, err := bodytemplate.RenderText(d.webhook.Text, quote, len(data.Items), data)
		if err != nil {
			return "", err
		}
		part = strings.TrimSpace(part)
		if strings.Trim(part, zeroWidth) == "" {
			return "", errEmptyText
		}
		parts = append(parts, part)
	}
	marked := strings.Join(parts, "\n")
	if isTestEntry(&d.Events[0]) {
		marked = testMark + "\n" + marked // on its own line, since the text may start with a heading or a list
	}
	if m.check != nil {
		if err := m.check(marked); err != nil {
			return "", err
		}
	}
	return marked, nil
}

// inBrackets reports whether Markdown ends within square brackets.
func inBrackets(marked []byte) bool {
	depth := 0
	for i := 0; i < len(marked); i++ {
		switch marked[i] {
		case '\\':
			i++
		case '[':
			depth++
		case ']':
			depth = max(depth-1, 0)
		}
	}
	return depth > 0
}

var openCommand = regexp.MustCompile(`(@&?|<[!#]?|\\)$`)

// breakCommand keeps a value from completing a mention or an escape that the
// text before it begins, as "channel" would in "@{{.Author}}".
func breakCommand(before []byte) string {
	if openCommand.Match(before[max(len(before)-2, 0):]) {
		return zeroWidth
	}
	return ""
}

// cleanForChat leaves only web links in the item, and adds them to links. It
// also cuts the long texts, so that they cannot spend a run's budget.
func (item *templateItem) cleanForChat(links map[string]bool) {
	addresses := []*string{&item.URL, &item.ImageURL, &item.Feed.SiteURL}
	for i := range item.Media {
		addresses = append(addresses, &item.Media[i].URL)
	}
	for _, address := range addresses {
		*address = webLink(*address)
		links[*address] = true
	}
	for _, long := range []*string{&item.Title, &item.Summary, &item.ContentHTML, &item.ChangedText, &item.Author, &item.Feed.Title} {
		*long = text.Cut(*long, longestValue)
	}
}

const textExample = `"{{.Feed.Title}}: {{.Title}} {{.URL}}"`

// checkText runs the text on samples, so that a fault shows when it is set.
func (p *problems) checkText(f *Format, w model.Webhook) {
	switch {
	case w.Text == "":
		return
	case f.markup == nil:
		p.addf("text", "format %s has no message to word; text is for %s", f.name, namesWith(func(f *Format) bool { return f.markup != nil }))
		return
	case len(w.Text) > maxTextSource:
		p.addf("text", "the text is longer than %d bytes; shorten it to something like %s", maxTextSource, textExample)
		return
	}
	for _, sample := range templateSamples(w) {
		_, err := f.markup.run(sample.draft, longestValue)
		if err == nil && sample.preface == "" {
			_, _, err = f.markup.render(sample.draft)
			if !errors.Is(err, errTooLong) {
				continue // any other fault is the URL's
			}
		}
		// A text may have nothing to say of a bare entry or an alert, which then gets the usual message.
		if err != nil && (sample.preface == "" || !errors.Is(err, errEmptyText)) {
			p.add("text", fmt.Errorf("%s%w; an example is %s", sample.preface, err, textExample))
			return
		}
	}
}

// plainMarkup is for a push service, which reads no markup. Beside the text,
// post gets the link and the image of a single entry.
func plainMarkup(post func(d draft, m chatMessage, message string) (Request, error)) *markup {
	return &markup{escape: verbatim, link: verbatim, post: func(d draft, message string) (Request, error) {
		if d.Digest {
			return post(d, chatMessage{}, message)
		}
		m := d.chatMessage()
		return post(d, chatMessage{link: m.link, image: m.image}, d.above(message, plainText))
	}}
}
