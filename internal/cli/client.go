package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// A request is one call of the API.
type request struct {
	method string
	path   string
	query  url.Values
	body   any    // an opmlBody, or anything else as JSON
	doing  string // labels a bar for work that may be long; empty for none
}

type opmlBody []byte

func get(path string, query url.Values) request {
	return request{method: http.MethodGet, path: path, query: query}
}

func post(path string, body any) request {
	return request{method: http.MethodPost, path: path, body: body}
}

func patch(path string, body any) request {
	return request{method: http.MethodPatch, path: path, body: body}
}

// at returns the path of one object, such as at("feeds", name).
func at(collection, ref string) string {
	// Unescaped dots would make ".." a step up.
	return "/v1/" + collection + "/" + strings.ReplaceAll(url.PathEscape(ref), ".", "%2E")
}

// send returns the body of a successful reply, which the caller closes.
// The API's refusal is a [*wire.Error].
func (a *app) send(ctx context.Context, r request) (io.ReadCloser, error) {
	if err := a.connect(ctx); err != nil {
		return nil, err
	}
	req, err := a.link.newRequest(ctx, r)
	if err != nil {
		return nil, err
	}
	if r.doing != "" {
		bar := a.longWork(r.doing)
		defer bar.close()
		req = bar.follow(req)
	}
	if local := a.link.local; local != nil {
		if err := local.Prepare(req); err != nil {
			return nil, err
		}
		a.link.idle = !local.Running
	}
	client := http.Client{
		Transport:     a.link.transport,
		Timeout:       a.link.timeoutOf(r),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	reply, err := client.Do(req)
	switch {
	case ctx.Err() != nil && err != nil:
		return nil, ctx.Err()
	case errors.Is(err, context.DeadlineExceeded) && client.Timeout > 0:
		return nil, fmt.Errorf("%s did not answer in time, and may still do the work; --timeout sets how long to wait", a.link)
	case err != nil:
		return nil, fmt.Errorf("cannot reach %s: %w", a.link, redact.Error(err))
	case reply.StatusCode < http.StatusMultipleChoices:
		a.warnAll(reply.Header.Values(wire.WarningHeader))
		return reply.Body, nil
	}
	defer reply.Body.Close()
	var refusal wire.ErrorReply
	if json.NewDecoder(io.LimitReader(reply.Body, wire.MaxBody)).Decode(&refusal) != nil || refusal.Error == nil {
		return nil, a.link.notTheAPI(fmt.Sprintf("HTTP %d", reply.StatusCode))
	}
	return nil, refusal.Error
}

func (l *link) newRequest(ctx context.Context, r request) (*http.Request, error) {
	contentType := "text/x-opml"
	body, isOPML := r.body.(opmlBody)
	if !isOPML && r.body != nil {
		var err error
		body, err = json.Marshal(r.body)
		if err != nil {
			return nil, err
		}
		contentType = "application/json"
	}
	req, err := http.NewRequestWithContext(ctx, r.method, l.base+r.path, bytes.NewReader(body))
	if err != nil {
		return nil, redact.Error(err)
	}
	req.URL.RawQuery = r.query.Encode()
	if r.body != nil {
		req.Header.Set("Content-Type", contentType)
	}
	if l.key != "" {
		req.Header.Set("Authorization", "Bearer "+l.key)
	}
	for name, value := range map[string]string{wire.UserHeader: l.user, wire.IdempotencyHeader: l.idempotencyKey, "If-Match": l.ifMatch} {
		if value != "" {
			req.Header.Set(name, text.Line(value))
		}
	}
	return req, nil
}

// readReply sends a request and returns its whole reply.
func (a *app) readReply(ctx context.Context, r request) ([]byte, error) {
	body, err := a.send(ctx, r)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, fmt.Errorf("the reply of %s was cut off: %w", a.link, err)
	}
	return data, nil
}

// call sends a request and decodes its reply.
func call[T any](ctx context.Context, a *app, r request) (v T, err error) {
	data, err := a.readReply(ctx, r)
	if err != nil {
		return v, err
	}
	if json.Unmarshal(data, &v) != nil {
		return v, a.link.notTheAPI("something else than the API's JSON")
	}
	return v, nil
}

// ask sends a request and reports its reply.
func ask[T any](ctx context.Context, a *app, r request, human func(*printer, T)) error {
	v, err := call[T](ctx, a, r)
	if err != nil {
		return err
	}
	return a.report(v, func(out *printer) { human(out, v) })
}

// collect follows a listing's pages until it has limit objects, or all if limit is zero.
func collect[T any](ctx context.Context, a *app, path string, query url.Values, limit int) (wire.List[T], error) {
	all := wire.List[T]{Data: []T{}}
	for {
		size := wire.MaxPageSize
		if limit > 0 {
			size = min(size, limit-len(all.Data))
		}
		query.Set("limit", fmt.Sprint(size))
		page, err := call[wire.List[T]](ctx, a, get(path, query))
		all.Data, all.Next = append(all.Data, page.Data...), page.Next
		if err != nil || page.Next == "" || limit > 0 && len(all.Data) >= limit {
			return all, err
		}
		query.Set("after", string(page.Next))
	}
}

// remove deletes an object, with its pending deliveries if force, and says done.
func (a *app) remove(ctx context.Context, path string, force bool, done string, args ...any) error {
	r := request{method: http.MethodDelete, path: path}
	if force {
		r.query = url.Values{"force": {"true"}}
	}
	body, err := a.send(ctx, r)
	if err != nil {
		return err
	}
	body.Close()
	return a.report(struct{}{}, func(out *printer) { out.line(done, args...) })
}
