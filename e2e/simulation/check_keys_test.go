package simulation

import (
	"bytes"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing/synctest"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// wholeKey matches more of a key than its prefix, which is all that may be stored or logged.
var wholeKey = regexp.MustCompile(`flk_[0-9a-f]{16}`)

// routeOf returns the method and path of a request, without its query.
func routeOf(r request) (method, path string) {
	route, _, _ := strings.Cut(r.route, "?")
	method, path, _ = strings.Cut(route, " ")
	return method, path
}

func isItemsRoute(r request) bool {
	method, path := routeOf(r)
	return method == http.MethodGet && slices.Contains([]string{"/v1/items", "/v1/items.atom", "/v1/items.json"}, path)
}

func isReadingRoute(r request) bool {
	method, path := routeOf(r)
	return method == http.MethodGet || strings.HasSuffix(path, "/plan")
}

func isAdminRoute(r request) bool {
	_, path := routeOf(r)
	return strings.HasPrefix(path, "/v1/users") || slices.Contains([]string{"/v1/plan", "/v1/reload", "/metrics"}, path)
}

// opens decides whether a request may be carried out.
func (s *sim) opens(r request) bool {
	k := r.key
	if k == nil {
		return true
	}
	asOther := r.as != nil && r.as != k.owner
	switch _, path := routeOf(r); {
	case !k.works(), path == "/v1/backup":
		return false
	case k.scope == wire.ScopeItems:
		return isItemsRoute(r) && !asOther
	case r.keyInURL:
		return false
	case asOther && k.owner != s.admin():
		return false
	case isAdminRoute(r) && (asOther || k.owner != s.admin()):
		return false
	}
	return k.scope == wire.ScopeFull || isReadingRoute(r)
}

// checkAccess makes a request, checks that it is refused just if it must be, and reports whether it succeeded.
func (s *sim) checkAccess(r request) (reply []byte, succeeded bool) {
	opens := s.opens(r)
	status, reply, err := s.exchangeAudited(r, "")
	s.must(err)
	refused := status == http.StatusUnauthorized || status == http.StatusForbidden
	// Wrong keys are limited, and a user may be over their quota.
	limited := status == http.StatusTooManyRequests && (opens || !r.key.exists())
	if opens && (refused || status >= http.StatusInternalServerError) || !opens && !refused && !limited {
		s.failf("%s with %s (in the URL: %t), as %v, gets %d %.200s; it must be let in: %t", r.route, r.key, r.keyInURL, r.as, status, reply, opens)
	}
	return reply, status < http.StatusBadRequest
}

// checkKey tries a key on all that it must not open, and on some of what it may read.
// Nothing may be stored or sent for any of that.
func (s *sim) checkKey(k *key) {
	requests := s.requestsWith(k)
	s.changingNothing(func() {
		for _, r := range requests {
			if !s.opens(r) || isReadingRoute(r) && (isItemsRoute(r) || s.chance(4)) {
				s.checkAccess(r)
			}
		}
		s.checkItemsWith(k)
		synctest.Wait()
		var seen int
		s.locked(func() { seen = len(s.observed) })
		if seen > 0 {
			s.failf("%s, with the scope %s, has caused a request", k, k.scope)
		}
	})
	s.count(fmt.Sprintf("keys with the scope %s, on every route", k.scope), k.works())
	s.count("expired keys, on every route", k.exists() && hasEnded(k.end))
	s.count("revoked keys, on every route", k.revoked)
}

// checkItemsWith checks that a key reads its own user's entries.
func (s *sim) checkItemsWith(k *key) {
	const route = "GET /v1/items?order=newest&limit=3"
	got, succeeded := s.checkAccess(request{key: k, keyInURL: k.scope == wire.ScopeItems, route: route})
	if !k.works() {
		return
	}
	want, _ := s.checkAccess(request{as: k.owner, route: route})
	if !succeeded || !bytes.Equal(got, want) {
		s.failf("%s reads %.200s, and %s has %.200s", k, got, k.owner, want)
	}
}

// requestsWith returns a request for each route that the daemon describes, so that a new one is covered.
// They name objects of k's owner where there are any, so that one which is let in has something to change.
func (s *sim) requestsWith(k *key) (all []request) {
	feed, webhook := "none", fmt.Sprint(k.owner.pager.id)
	for _, f := range s.feeds {
		if f.owner == k.owner && f.listed() {
			feed = fmt.Sprint(f.id)
		}
	}
	fill := strings.NewReplacer("{feed}", feed, "{webhook}", webhook, "{user}", k.owner.name, "{key}", fmt.Sprint(k.id), "{id}", "evt_1_1")
	other := s.pickUser()
	for _, route := range s.apiRoutes() {
		r := request{key: k, route: fill.Replace(route)}
		if !strings.HasPrefix(route, http.MethodGet) {
			r.body = []byte("{}")
		}
		all = append(all, r)
		if isItemsRoute(r) || s.chance(8) {
			inURL, asOther := r, r
			inURL.keyInURL, asOther.as = true, other
			all = append(all, inURL, asOther)
		}
	}
	return all
}

// apiRoutes returns those that need a key.
func (s *sim) apiRoutes() []string {
	if s.routes != nil {
		return s.routes
	}
	paths := get[struct{ Paths map[string]map[string]any }](s, nil, "/openapi.json").Paths
	delete(paths, "/healthz")
	for path, methods := range paths {
		for method := range methods {
			s.routes = append(s.routes, strings.ToUpper(method)+" "+path)
		}
	}
	slices.Sort(s.routes)
	return s.routes
}
