package poller

import (
	"context"
	"hash/maphash"
	"net/url"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/poller/internal/packed"
	"github.com/feedlatch/feedlatch/store/model"
)

// Followers are feeds that would make the same request. Those that are due
// together, or named by one call of Poll, share it. No feed is ever polled
// because another is, so no user can tell that another follows the URL.

// A requestKey is equal for feeds that may share a request and its parse. It is
// not a hash, so that no URL can be made to collide with another.
type requestKey struct {
	url, movedTo string
	permit       netguard.Permit
	selectors    model.Selectors
	article      model.ArticleSelectors
	fullText     bool // so that no feed waits for pages that it does not want
}

// requestKeyOf reports false for a feed that shares with no other. Every setting
// that changes the request, or how its body is read, must be in the key or rule
// sharing out.
func requestKeyOf(f *model.Feed, status *model.FeedStatus) (key requestKey, shares bool) {
	u, err := url.Parse(f.URL)
	if err != nil || u.User != nil || f.Username != "" || f.Password != "" || len(f.Headers) > 0 {
		return requestKey{}, false
	}
	return requestKey{url: f.URL, movedTo: status.MovedTo, permit: permitOf(f), selectors: f.Select, article: f.Article, fullText: f.FullText}, true
}

var requestSeed = maphash.MakeSeed()

// requestHash is equal for feeds that may share a request, and zero for one that shares with
// no other. It only brings them into one job, where [splitFollowers] compares their keys.
func requestHash(f *model.FeedInfo) int64 {
	key, shares := requestKeyOf(&f.Feed, &f.Status)
	if !shares {
		return 0
	}
	return int64(maphash.Comparable(requestSeed, key))
}

// submit queues jobs at their feeds' sites, in order, and followers as one. It
// needs mu, so no job starts before it has all its followers.
func (p *Poller) submit(jobs []*job, urgent bool) {
	type key struct {
		place
		call *call
	}
	type request struct {
		leader *job
		site   string
		turn   int64
	}
	requests := make([]request, 0, len(jobs))
	shared := make(map[key]int, len(jobs)) // the index in requests
	for _, j := range jobs {
		f := p.feeds[j.feedID]
		if f == nil {
			j.call.results <- Result{FeedID: j.feedID, Outcome: Failed, Err: model.ErrNotFound}
			continue
		}
		k := key{f.info.place(), j.call}
		i, found := shared[k]
		if !found || k.request == 0 {
			shared[k] = len(requests)
			requests = append(requests, request{leader: j, site: k.site, turn: f.user})
			continue
		}
		r := &requests[i]
		r.leader.followers = append(r.leader.followers, j)
		r.turn = turnOf([]int64{r.turn, f.user})
	}
	for _, r := range requests {
		j := r.leader
		p.sites.Go(j.call.ctx, r.turn, r.site, urgent, func(ctx context.Context) { p.runJob(ctx, j) })
	}
}

// splitFollowers returns the first report with those that can share its request,
// and the rest. There is a rest if a feed was edited while it was queued.
func splitFollowers(reports []*report) (followers, rest []*report) {
	if len(reports) == 1 {
		return reports, nil
	}
	first, shares := reports[0].requestKey()
	if !shares {
		return reports[:1], reports[1:]
	}
	for _, r := range reports {
		if key, shares := r.requestKey(); shares && key == first {
			followers = append(followers, r)
		} else {
			rest = append(rest, r)
		}
	}
	return followers, rest
}

func (r *report) requestKey() (key requestKey, shares bool) {
	key, shares = requestKeyOf(r.feed, &r.status)
	return key, shares && r.storedHold() == nil
}

// sharedValidators returns the validators to send, and the hash of the body that
// every follower has seen last, or zero. Without such a body a 304 would be of no
// use to some, so the request asks for the whole document.
func sharedValidators(reports []*report) (toSend validators, seen packed.Hash) {
	toSend, seen = reports[0].note.validators, reports[0].note.body
	for _, r := range reports {
		if r.note.body != seen {
			return validators{}, 0
		}
		if r.note.refresh {
			toSend = validators{}
		}
	}
	return toSend, seen
}
