package poller

import (
	"context"
	"slices"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/poller/internal/fetch"
	"github.com/feedlatch/feedlatch/poller/internal/sites"
	"github.com/feedlatch/feedlatch/poller/internal/source/dom"
	"github.com/feedlatch/feedlatch/store/model"
)

// download fetches a document, and waits for the site before each request of its
// chain of redirects, of which a stub with a refresh is one. It needs no feed. The caller
// must release the response's body.
func (p *Poller) download(ctx context.Context, request fetch.Request, v validators, who *requesters, s *share) (fetch.Response, error) {
	chain, err := p.settings.Load().client.Start(request)
	if err != nil {
		return fetch.Response{}, err
	}
	var stubs []string
	for {
		url := chain.URL()
		var response fetch.Response
		err := p.send(ctx, url, who, func(slot *sites.Slot) (err error) {
			response, err = chain.Get(ctx, v.forURL(url), s.roomAt(slot))
			return err
		})
		if response.Redirected {
			continue
		}
		if err != nil || response.NotModified {
			return response, err
		}
		target := dom.StubTarget(response.Body.Bytes, response.Header, url)
		if target == "" {
			if slices.Contains(stubs, url.String()) { // the stub would get them, and could answer 304
				response.Validators = fetch.Validators{}
			}
			return response, nil
		}
		response.Body.Release()
		stubs = append(stubs, url.String())
		if err := chain.Refresh(target, response.Header); err != nil {
			return fetch.Response{}, err
		}
	}
}

func requestFor(f *model.Feed, movedTo string) fetch.Request {
	return fetch.Request{
		URL: f.URL, MovedTo: movedTo,
		Username: f.Username, Password: f.Password, Headers: f.Headers,
		Permit: permitOf(f),
	}
}

func permitOf(f *model.Feed) netguard.Permit {
	permit := netguard.Permit{Admin: ownerOf(f) == model.AdminID, Private: f.AllowPrivate}
	if f.TLS != nil {
		return permit.WithTLS(netguard.TLS(*f.TLS), f.URL)
	}
	return permit
}
