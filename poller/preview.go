package poller

import (
	"context"
	"net/url"

	"github.com/feedlatch/feedlatch/poller/internal/fetch"
	"github.com/feedlatch/feedlatch/poller/internal/source"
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

// Preview fetches f and returns what a poll would read from it. It keeps to the
// same limits for each site as a poll, and to the pauses that f's owner was asked
// for. It writes nothing to the store but such a pause, and that only during Run.
// For an HTML page without f.Select the error is a *feedguess.PageError.
func (p *Poller) Preview(ctx context.Context, f model.Feed) (Document, error) {
	c, err := p.begin(ctx)
	if err != nil {
		return Document{}, err
	}
	defer p.end(c)

	p.loadHolds()
	who := requesters{users: []int64{ownerOf(&f)}, readOnly: p.heartbeat.Load() == nil}
	response, err := p.download(c.ctx, requestFor(&f, ""), validators{}, &who)
	defer response.Body.Release()
	switch {
	case c.ctx.Err() != nil:
		return Document{}, c.ctx.Err()
	case err != nil:
		return Document{}, err
	case response.NotModified:
		return Document{}, fetch.ErrNoDocument
	}

	in := sourceReply(&f, &response)
	releaseParser := p.acquireParser(sourceOf(in))
	defer releaseParser()
	return readAll(in, f.ByGUID)
}

// Read returns what a poll would read from data, without its relative URLs. For an
// HTML page the error is a *feedguess.PageError.
func Read(data []byte) (Document, error) {
	return readAll(source.Reply{Body: data, URL: &url.URL{}}, false)
}

func readAll(r source.Reply, byGUID bool) (Document, error) {
	doc, err := source.Read(sourceOf(r), r, nil)
	if err != nil {
		return Document{}, err
	}
	return Document{Format: doc.Format, Title: doc.Title, SiteURL: doc.SiteURL, Entries: doc.Distinct(byGUID)}, nil
}
