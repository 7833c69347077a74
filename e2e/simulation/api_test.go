package simulation

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// longestRequest is the time after which the API gives no reply.
const longestRequest = 2 * time.Minute

// A request is one call of the REST API.
type request struct {
	as        *user             // nil for admin
	via       http.RoundTripper // a command's; nil for the daemon's socket
	key       *key              // with it, the request comes over the network
	keyInURL  bool
	route     string
	body      any // []byte, or else a value to send as JSON
	reply     any
	mayGet    []wire.Code // the refusals that are no violation
	onlyReads bool        // so it gets no idempotency key, which would be stored
	ifMatch   string      // call sets it
}

// call reports whether the request succeeded. Any may be over its user's quota
// and, while the disk is broken, any change may fail.
func (s *sim) call(r request) bool {
	began := time.Now()
	var key string
	if strings.HasPrefix(r.route, http.MethodPost) && !s.diskBroken && !r.onlyReads && s.chance(5) {
		key = fmt.Sprint(s.rand.Uint64(), "-", began.UnixNano())
	}
	r.ifMatch = s.etagBefore(r)
	status, data, err := s.exchangeAudited(r, key)
	if err != nil && time.Since(began) >= longestRequest {
		return false
	}
	s.must(err)
	if status < http.StatusBadRequest {
		if key != "" {
			s.repeat(r, key, data)
		}
		s.repeatStale(r, data)
		if r.reply != nil {
			s.must(json.Unmarshal(data, r.reply))
		}
		return true
	}
	var refusal wire.ErrorReply
	s.must(json.Unmarshal(data, &refusal))
	code := refusal.Error.Code
	s.note(fmt.Sprintf("%s is refused: %s", r.route, refusal.Error))
	failedWrite := s.diskBroken && status >= http.StatusInternalServerError && !strings.HasPrefix(r.route, http.MethodGet)
	overQuota := code == wire.CodeRateLimited && r.as != nil && r.as != s.admin()
	if !failedWrite && !overQuota && !slices.Contains(r.mayGet, code) {
		s.failf("%s is refused as %s: %s", r.route, code, refusal.Error)
	}
	return false
}

// repeat sends a request again under its idempotency key. It must get the same
// reply, and the other checks notice if it is carried out twice.
func (s *sim) repeat(r request, key string, first []byte) {
	_, again, err := s.exchange(r, key)
	s.must(err)
	if !bytes.Equal(again, first) {
		s.failf("%s gets %s, and under the same idempotency key %s", r.route, first, again)
	}
}

// etagBefore returns the ETag of what r edits, or "" if that has none.
func (s *sim) etagBefore(r request) string {
	path, edits := strings.CutPrefix(r.route, "PATCH ")
	if !edits {
		return ""
	}
	_, data, err := s.exchange(request{as: r.as, route: "GET " + path}, "")
	s.must(err)
	return s.etagIn(data)
}

func (s *sim) etagIn(reply []byte) string {
	var object struct{ ETag string }
	s.must(json.Unmarshal(reply, &object))
	return object.ETag
}

// repeatStale sends an edit that changed something again, under the ETag from before it.
func (s *sim) repeatStale(r request, first []byte) {
	if r.ifMatch == "" || r.ifMatch == s.etagIn(first) {
		return
	}
	status, again, err := s.exchange(r, "")
	s.must(err)
	if status != http.StatusPreconditionFailed {
		s.failf("%s under a stale ETag gets %d %s", r.route, status, again)
	}
}

func (s *sim) exchange(r request, idempotencyKey string) (status int, reply []byte, err error) {
	body, raw := r.body.([]byte)
	if !raw && r.body != nil {
		body = asJSON(r.body)
	}
	method, path, _ := strings.Cut(r.route, " ")
	req, err := http.NewRequestWithContext(s.t.Context(), method, publicURL+path, bytes.NewReader(body))
	s.must(err)
	if idempotencyKey != "" {
		req.Header.Set("Idempotency-Key", idempotencyKey)
	}
	if r.ifMatch != "" {
		req.Header.Set("If-Match", r.ifMatch)
	}
	if r.as != nil {
		req.Header.Set(wire.UserHeader, r.as.name)
	}
	switch {
	case r.key != nil:
		r.via = s.daemon.public
		r.showKey(req)
	case r.via == nil:
		r.via = s.daemon.api
	}
	resp, err := r.via.RoundTrip(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	reply, err = io.ReadAll(resp.Body)
	return resp.StatusCode, reply, err
}

func (r request) showKey(req *http.Request) {
	if !r.keyInURL {
		req.Header.Set("Authorization", "Bearer "+r.key.secret)
		return
	}
	query := req.URL.Query()
	query.Set("key", r.key.secret)
	req.URL.RawQuery = query.Encode()
}

// ask makes a request that must succeed even on a broken disk, and must not be stored.
func (s *sim) ask(r request) {
	r.onlyReads = true
	if !s.call(r) {
		s.failf("%s only reads, and is refused", r.route)
	}
}

func get[T any](s *sim, as *user, path string) (reply T) {
	s.call(request{as: as, route: "GET " + path, reply: &reply})
	return reply
}

func asJSON(v any) []byte {
	data, _ := json.Marshal(v) // The shapes of package wire have no part that could fail.
	return data
}
