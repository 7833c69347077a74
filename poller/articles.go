package poller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/poller/internal/fetch"
	"github.com/feedlatch/feedlatch/poller/internal/sites"
	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/poller/internal/source/article"
	"github.com/feedlatch/feedlatch/store/model"
)

// With full_text, a poll reads its new entries' pages before it is recorded. So an
// entry and its event are still saved together, and the memory knows only what the
// feed itself says.

const (
	// maxArticleWait is for all the pages of one poll. So even if a crash makes the
	// poll start again, its entries are delayed by less than a minute.
	maxArticleWait = 25 * time.Second
	maxOneArticle  = 10 * time.Second
	maxArticles    = 100      // of one poll
	maxArticleText = 20 << 20 // bytes, of one poll
	maxCause       = 200      // characters
)

var (
	errSlowPage     = errors.New("the page was too slow")
	errManyArticles = errors.New("the poll has more than 100 new entries")
	errMuchText     = errors.New("the poll has more than 20 MB of articles")
	errBusy         = errors.New("other polls kept it waiting for too long")
	errNoOwnPage    = errors.New("the link leads to the site's front page or list")
)

// fetchArticles gives the new entries of polls that have been read their full text.
// If ctx ends meanwhile, the rest stay as they are.
func (p *Poller) fetchArticles(ctx context.Context, reports []*report, s *share) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxArticleWait, errSlowPage)
	defer cancel()
	saveEach(reports, maxRecording, p.markDue)
	s.kept = largestPoll(reports)
	pages := &articlePages{share: s, readers: readersOf(reports), read: map[string]articleResult{}}
	for _, r := range reports {
		if r.unsaved == nil {
			p.addArticles(ctx, r, pages)
		}
	}
}

// articlePages are those of one poll, by their links. Followers share them, since they
// have the same permit and no credentials.
type articlePages struct {
	share   *share
	readers map[string]requesters
	read    map[string]articleResult
	bytes   int // of the articles' HTML
}

// readersOf returns, by its link, the users who need each entry's page.
func readersOf(reports []*report) map[string]requesters {
	readers := map[string]requesters{}
	for _, r := range reports {
		for _, e := range r.needingArticles() {
			readers[e.Entry.URL] = requesters{users: append(readers[e.Entry.URL].users, r.feed.UserID)}
		}
	}
	return readers
}

// markDue stores that the feed is due, so that a crash during the wait for pages does
// not leave its posts until the next turn. Recording the poll clears the mark.
// The revision stays, or two polls could go on making each other stale.
func (p *Poller) markDue(r *report) error {
	if r.Verdicts[model.VerdictNew] == 0 && len(r.needingArticles()) == 0 {
		return nil
	}
	status, n := *r.before, unpackNote(r.before.Fetch)
	n.postponed = true
	status.Fetch = n.pack()
	marked := model.Poll{FeedID: r.feed.ID, URL: r.feed.URL, Version: r.poll.Version, FromRevision: r.before.Revision, Status: status}
	if err := p.store.RecordPoll(marked); err != nil {
		return errNotSaved(err)
	}
	return nil
}

// An articleResult is how the request for one article ended.
type articleResult struct {
	article article.Article // with an error, it may still have the page's title
	err     error
	held    map[int64]error // by user, for those whom a site holds; it overrides the other two
}

// addArticles reads one page at a time, which leaves the site's other slots to polls.
func (p *Poller) addArticles(ctx context.Context, r *report, pages *articlePages) {
	var missed []error
	asked := 0
	for _, e := range r.needingArticles() {
		var err error
		edit, feedTitle := r.edits[e.EntryID], e.Entry.Title
		if edit.mayChangePage(e.Entry) {
			asked++
			var found article.Article
			found, err = p.articleAt(ctx, r, e.Entry.URL, pages)
			err = cmp.Or(err, r.setArticle(e, found))
		}
		// Without the earlier article, the edit would pass an exclude rule, or put a teaser in its place.
		if before := edit.earlier.Event; before.HasArticle && !e.HasArticle {
			_ = r.setArticle(e, article.Of(before.Entry, r.feed.Article)) // only the page's own fault is reported
		}
		row := r.rowOf(e)
		if row != nil && e.Entry.Title != feedTitle {
			row.Title = text.Cut(e.Entry.Title, maxVerdictText)
		}
		if err != nil {
			missed = append(missed, err)
		}
		if err != nil && row != nil {
			row.Reason += "; its article could not be had: " + causeOf(err)
		}
	}
	if len(missed) > 0 {
		cause := causeOf(missed[0])
		r.note.missedArticles = fmt.Sprintf("The last poll that asked for articles missed %d of %d, the first because %s.", len(missed), asked, cause)
		p.log().Warn("entries are announced without their full text", r.attrs("entries", len(missed), "error", cause)...)
	} else if asked > 0 {
		r.note.missedArticles = ""
	}
}

// MissedArticles returns a sentence on the articles that could not be had by the last
// poll of f that asked for any, or "" if all came. It holds no URL, and works
// without [Poller.Run].
func (p *Poller) MissedArticles(f model.FeedInfo) string {
	if !f.FullText {
		return ""
	}
	s, _ := stateOf(&f)
	return s.note.missedArticles
}

// causeOf says why an article could not be had. It drops the advice that errors end
// in, which is about feeds.
func causeOf(err error) string {
	if errors.Is(err, context.Canceled) {
		return "the poll was stopped before the page came"
	}
	cause, _, _ := strings.Cut(err.Error(), "; ")
	cause = strings.TrimSuffix(cause, ", so polling has stopped") // a page's 410 stops nothing
	return text.Clip(cause, maxCause)
}

func (r *report) setArticle(e *model.Event, found article.Article) error {
	own := e.Entry
	if r.format == FormatSitemap && own.Title == source.TitleFromURL(own.URL) {
		own.Title = "" // It only stands in for the page's.
	}
	filled, err := found.Fill(own)
	filled.Title = cmp.Or(filled.Title, e.Entry.Title)
	e.Entry, e.HasArticle = filled, filled.ContentHTML != e.Entry.ContentHTML
	return err
}

// articleAt asks for a page, unless the poll has done so or may ask for no more.
func (p *Poller) articleAt(ctx context.Context, r *report, link string, pages *articlePages) (article.Article, error) {
	read, tried := pages.read[link]
	switch {
	case tried:
	case len(pages.read) == maxArticles:
		read.err = errManyArticles
	case pages.bytes > maxArticleText:
		read.err = errMuchText
	case r.note.hold.own:
		read.err = &sites.HeldError{Hold: r.note.hold.Hold}
	default:
		who := pages.readers[link]
		read.article, read.err = p.readArticle(ctx, r, link, &who, pages.share)
		read.held = who.held
		pages.read[link] = read
		pages.bytes += read.article.Size()
		pages.share.kept += 2 * int64(read.article.Size()) // with its plain text
	}
	if throttled, ok := errors.AsType[*throttledError](read.err); ok && throttled.hold.own {
		r.note.hold = throttled.hold
	}
	if held := read.held[r.feed.UserID]; held != nil {
		return article.Article{}, held
	}
	return read.article, read.err
}

// needingArticles returns the events that may go out as new entries or in full, and have a page. Edits
// come last, so that they get only the pages and the time that new entries leave.
func (r *report) needingArticles() []*model.Event {
	var created, edited []*model.Event
	for i := range r.poll.Events {
		switch e := &r.poll.Events[i]; {
		case !hasOwnPage(e.Entry.URL, r.feed.URL, r.status.SiteURL):
		case e.Type == model.ItemCreated:
			created = append(created, e)
		case r.edits[e.EntryID].awaited, r.edits[e.EntryID].inFull:
			edited = append(edited, e)
		}
	}
	return append(created, edited...)
}

var number = regexp.MustCompile(`\d+`)

// mayChangePage is false for an edit of only categories, the author, or numbers in the
// summary. Those can change at every poll, as a count of comments does.
func (ed edit) mayChangePage(after model.Entry) bool {
	before := ed.earlier.Event.Entry
	if ed.earlier.Event.EntryID == 0 || before.Title != after.Title || before.URL != after.URL {
		return true
	}
	sameWords := number.ReplaceAllString(before.Summary, "0") == number.ReplaceAllString(after.Summary, "0")
	onlyNumbers := sameWords && before.Summary != after.Summary
	onlyLabels := ed.rewritten && sameSummary(before, after)
	return !onlyLabels && !onlyNumbers
}

// hasOwnPage is false for a link to the list that the entry is on, as in a changelog.
func hasOwnPage(link, feedURL, siteURL string) bool {
	_, isWeb := weburl.Parse(link)
	key := weburl.Key(link)
	return isWeb && key != weburl.Key(feedURL) && key != weburl.Key(siteURL)
}

// leadsToList reports whether a link has been redirected to the page that a feed is made from,
// or to the folder of a feed, as that of a deleted post may be.
func leadsToList(link string, final *url.URL, feedURL string) bool {
	from, linkErr := url.Parse(link)
	feed, feedErr := url.Parse(feedURL)
	if linkErr != nil || feedErr != nil || feed.Host != final.Host {
		return false
	}
	to, list := path.Clean("/"+final.Path), path.Clean("/"+feed.Path)
	return to != path.Clean("/"+from.Path) && (to == list || to == path.Dir(list) && final.RawQuery == "")
}

// readArticle returns when ctx ends, even if the page is still being parsed.
func (p *Poller) readArticle(ctx context.Context, r *report, link string, who *requesters, s *share) (article.Article, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxOneArticle, errSlowPage)
	defer cancel()
	if ctx.Err() != nil {
		return article.Article{}, context.Cause(ctx)
	}
	if err := s.need(ctx, 0); err != nil { // gives back what the last parse took
		return article.Article{}, errAfterWait(err)
	}

	f := r.feed
	response, err := p.download(ctx, linkedRequest(f, link), validators{}, who, s)
	if err != nil {
		return article.Article{}, err
	}
	if !hasOwnPage(response.URL.String(), f.URL, r.status.SiteURL) || leadsToList(link, response.URL, f.URL) {
		response.Body.Release()
		return article.Article{}, errNoOwnPage
	}
	releaseParser, err := s.parser(ctx, response.Body.Size()+article.Memory(response.Body.Bytes), true)
	if err != nil {
		response.Body.Release()
		return article.Article{}, errAfterWait(err)
	}
	parsed := make(chan articleResult, 1)
	page := article.Page{Body: response.Body.Bytes, ContentType: response.ContentType, Link: link, URL: response.URL}
	go func() {
		found, err := article.Read(page, f.Article)
		response.Body.Release()
		releaseParser()
		parsed <- articleResult{article: found, err: err}
	}()
	select {
	case read := <-parsed:
		return read.article, read.err
	case <-ctx.Done():
		return article.Article{}, context.Cause(ctx)
	}
}

// errAfterWait does not blame the page for time that ran out in a wait for a turn.
func errAfterWait(cause error) error {
	if errors.Is(cause, errSlowPage) {
		return errBusy
	}
	return cause
}

// linkedRequest asks for a link that f has given. As after a redirect, f's credentials go only to its own origin.
func linkedRequest(f *model.Feed, link string) fetch.Request {
	request := requestFor(f, link)
	request.Permit.Private = request.Permit.Private && sameHost(f.URL, link)
	return request
}

func sameHost(a, b string) bool {
	first, firstErr := url.Parse(a)
	second, secondErr := url.Parse(b)
	return firstErr == nil && secondErr == nil && netguard.Hostname(first) == netguard.Hostname(second)
}
