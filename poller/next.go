package poller

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/poller/internal/fetch"
	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/poller/internal/source"
)

// When a document has none of the entries of the one before, the posts in between may
// be on its next pages. They are read, and classified with it as one document.

// The limits on the next pages of one poll, all together.
const (
	maxNextPages = 10
	maxNextBytes = 20 << 20
	maxNextWait  = time.Minute
)

var (
	errManyPages  = errors.New("no known entry was on the next ten pages")
	errLastPage   = errors.New("no known entry was on its next pages")
	errLargePages = errors.New("its next pages are larger than the limit of 20 MB")
	errSlowPages  = errors.New("its next pages were too slow")
)

// nextPages are those that have been fetched for one reply, so that its followers share them.
type nextPages struct {
	documents []*source.Document
	links     []string // of each
	bytes     int
	err       error // why there are no more
}

// withNextPages returns first with its next pages, up to the entries that memory knows. With
// an error it did not get that far, and the document has the pages that could be read.
func (p *Poller) withNextPages(ctx context.Context, r *report, pages *nextPages, first *source.Document, memory *identity.Memory, s *share) (*source.Document, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxNextWait, errSlowPages)
	defer cancel()
	joined, origin := first, r.policy().Source
	for n := 0; ; n++ {
		if n == len(pages.documents) && pages.err == nil {
			pages.err = p.addNextPage(ctx, r, pages, joined.Next, s)
		}
		if n == len(pages.documents) {
			return joined, pages.err
		}
		page, err := pages.documents[n].For(memory)
		if err != nil {
			return joined, err
		}
		from := len(joined.Entries)
		if from+len(page.Entries) > source.MaxEntries {
			return joined, source.ErrTooMany
		}
		joined = joined.Then(page)
		if count, reached := memory.Reach(joined.Entries, from, origin, r.now.Unix()); reached {
			joined.Entries = joined.Entries[:count]
			return joined, nil
		}
	}
}

func (p *Poller) addNextPage(ctx context.Context, r *report, pages *nextPages, link string, s *share) error {
	switch {
	case link == "", slices.Contains(pages.links, link):
		return errLastPage
	case len(pages.documents) == maxNextPages:
		return errManyPages
	}
	who := requesters{users: []int64{ownerOf(r.feed)}}
	response, err := p.download(ctx, linkedRequest(r.feed, link), validators{}, &who, s)
	defer response.Body.Release()
	if err != nil {
		answer, answered := errors.AsType[*fetch.StatusError](err)
		return &nextPageError{cause: err, temporary: !answered || answer.Code >= http.StatusTooManyRequests}
	}
	pages.bytes += len(response.Body.Bytes)
	if pages.bytes > maxNextBytes {
		return errLargePages
	}
	in := sourceReply(r.feed, &response)
	in.Body = bytes.Clone(in.Body) // The document outlives the response.
	releaseParser, err := s.parserFor(ctx, sourceOf(in), in)
	if err != nil {
		return &nextPageError{cause: err, temporary: true}
	}
	defer releaseParser()
	s.kept += 2 * int64(len(in.Body))
	document, err := source.Read(sourceOf(in), in, nil)
	if err != nil {
		return &nextPageError{cause: err}
	}
	pages.documents, pages.links = append(pages.documents, document), append(pages.links, link)
	return nil
}

// leavesGap reports whether posts may lie beyond the next pages that were read. A feed that
// was empty has no known entry to reach, so its last page or an old entry is as good.
func leavesGap(pagesErr error, c identity.Classification) bool {
	if c.WasEmpty {
		return c.Disjoint && !errors.Is(pagesErr, errLastPage)
	}
	return pagesErr != nil
}

// A nextPageError is why a next page could not be had.
type nextPageError struct {
	cause     error
	temporary bool
}

// waitsForNextPage reports whether a poll should fail for the error of its next pages, and
// leave all to a later one. Once its first page is known, no poll would read them again.
func waitsForNextPage(err error, failures int) bool {
	const tries = 2
	failed, ok := errors.AsType[*nextPageError](err)
	return ok && failed.temporary && failures < tries
}

func (e *nextPageError) Error() string {
	return "a next page could not be read: " + text.Clip(e.cause.Error(), maxError)
}

func (e *nextPageError) Unwrap() error { return e.cause }
