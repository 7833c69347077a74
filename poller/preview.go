package poller

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/url"

	"github.com/feedlatch/feedlatch/internal/lib/feedguess"
	"github.com/feedlatch/feedlatch/poller/internal/fetch"
	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/poller/internal/source/json"
	"github.com/feedlatch/feedlatch/poller/internal/source/page"
	"github.com/feedlatch/feedlatch/store/model"
)

// A Document is what a feed lists at one moment. It keeps no reference to the body.
type Document struct {
	Format  string // as its source names it, such as "rss" or "html"
	Title   string
	SiteURL string
	Entries []model.Entry // the distinct ones, newest first
}

// A BlankError is for a page on which the selectors find no entries. If a poll finds
// a page so before it has had any, its first ones are announced.
type BlankError = source.BlankError

// PartAtFault returns the key of the part of a feed's select that an error of a preview is about, or "".
func PartAtFault(err error) string {
	if _, blank := errors.AsType[*BlankError](err); blank {
		return "item"
	}
	if wrong, ok := errors.AsType[*source.SelectError](err); ok {
		return wrong.Part
	}
	return ""
}

// A Suggestion is selectors with which a document could be followed.
type Suggestion = source.Suggestion

// A SuggestingError is the error of a preview, for a document that other selectors would read.
type SuggestingError struct {
	error
	Suggestions []Suggestion // the best first
	Best        Document     // as that reads it
}

func (e *SuggestingError) Unwrap() error { return e.error }

// Preview fetches f and returns what a poll would read from it. It keeps to the
// same limits for each site as a poll, and to the pauses that f's owner was asked
// for. It writes nothing to the store but such a pause, and that only during Run.
// For an HTML page without f.Select the error wraps a *feedguess.PageError.
func (p *Poller) Preview(ctx context.Context, f model.Feed) (Document, error) {
	c, err := p.begin(ctx)
	if err != nil {
		return Document{}, err
	}
	defer p.end(c)

	p.loadHolds()
	who := requesters{users: []int64{ownerOf(&f)}, readOnly: p.heartbeat.Load() == nil}
	s := p.pools.shareFor(who.users)
	defer s.release()
	response, err := p.download(c.ctx, requestFor(&f, ""), validators{}, &who, s)
	defer response.Body.Release()
	switch {
	case c.ctx.Err() != nil:
		return Document{}, c.ctx.Err()
	case err != nil:
		return Document{}, err
	case response.NotModified:
		return Document{}, fetch.ErrNoDocument
	}

	return read(c.ctx, sourceReply(&f, &response), f.ByGUID, s)
}

// PreviewArticle gives the event of one of doc's entries its full text, if a poll of f would.
// As in a poll, the entry stays as it is if its article cannot be had. missed then says why, without a URL.
func (p *Poller) PreviewArticle(ctx context.Context, f model.Feed, doc Document, e *model.Event) (missed string) {
	if !f.FullText || !hasOwnPage(e.Entry.URL, f.URL, doc.SiteURL) {
		return ""
	}
	c, err := p.begin(ctx)
	if err != nil {
		return causeOf(err)
	}
	defer p.end(c)

	who := requesters{users: []int64{ownerOf(&f)}, readOnly: p.heartbeat.Load() == nil}
	s := p.pools.shareFor(who.users)
	defer s.release()
	r := &report{feed: &f, format: doc.Format, state: state{status: model.FeedStatus{SiteURL: doc.SiteURL}}}
	found, err := p.readArticle(c.ctx, r, e.Entry.URL, &who, s)
	if err := cmp.Or(err, r.setArticle(e, found)); err != nil {
		return causeOf(err)
	}
	return ""
}

// Read is [Poller.Preview] for a file, which may be in gzip. It leaves out relative URLs.
func Read(data []byte, selectors model.Selectors) (Document, error) {
	data, err := io.ReadAll(io.LimitReader(fetch.Unzipped(bytes.NewReader(data)), defaultMaxBody+1))
	if err != nil {
		return Document{}, err
	}
	if len(data) > defaultMaxBody {
		return Document{}, errors.New("the file is larger than the limit of 50 MB")
	}
	return read(context.Background(), source.Reply{Body: data, URL: &url.URL{}, Select: selectors}, false, newPools().shareFor(nil))
}

func read(ctx context.Context, r source.Reply, byGUID bool, s *share) (Document, error) {
	release, err := s.parserFor(ctx, sourceOf(r), r)
	if err != nil {
		return Document{}, err
	}
	doc, err := readAll(r, byGUID)
	release()
	suggester := suggesterFor(r, err)
	if suggester == nil {
		return doc, err
	}
	release, stopped := s.parserFor(ctx, suggester, r)
	if stopped != nil {
		return Document{}, stopped
	}
	defer release()
	suggestions := suggester.Suggest(r)
	if len(suggestions) == 0 {
		return Document{}, err
	}
	r.Select = suggestions[0].Select
	best, _ := readAll(r, byGUID) // If it is too slow this time, it has no entries.
	return Document{}, &SuggestingError{err, suggestions, best}
}

// suggesterFor returns the source that might read a reply which has failed, or nil.
func suggesterFor(r source.Reply, err error) source.Suggester {
	_, isPage := errors.AsType[*feedguess.PageError](err)
	_, isBlank := errors.AsType[*BlankError](err)
	switch {
	case err != nil && source.IsJSON(bytes.TrimPrefix(r.Body, []byte("\uFEFF"))):
		return json.Source{}
	case isPage, isBlank:
		return page.Source{}
	}
	return nil
}

func readAll(r source.Reply, byGUID bool) (Document, error) {
	doc, err := source.Read(sourceOf(r), r, nil)
	if err != nil {
		return Document{}, err
	}
	return Document{Format: doc.Format, Title: doc.Title, SiteURL: doc.SiteURL, Entries: doc.Distinct(byGUID)}, nil
}
