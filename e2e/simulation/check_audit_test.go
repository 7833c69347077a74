package simulation

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// auditOfEdit matches the log line of a request that adds, changes or removes an object.
var auditOfEdit = regexp.MustCompile(`msg=audit .* via=(api|local) action=(add|update|remove|revoke)`)

func isEditingRoute(r request) bool {
	method, path := routeOf(r)
	adds := slices.Contains([]string{"/v1/feeds", "/v1/webhooks", "/v1/users", "/v1/keys", "/v1/sign-in-links"}, path)
	return method == http.MethodPatch || method == http.MethodDelete || method == http.MethodPost && adds
}

// exchangeAudited is exchange, and checks that an edit is one line of the log, and a refusal none.
func (s *sim) exchangeAudited(r request, idempotencyKey string) (status int, reply []byte, err error) {
	var lines []string
	s.locked(func() { s.audited = nil })
	status, reply, err = s.exchange(r, idempotencyKey)
	s.locked(func() { lines = s.audited })
	if err != nil || status >= http.StatusInternalServerError || r.via != nil {
		return status, reply, err
	}
	want := 0
	if isEditingRoute(r) && status < http.StatusBadRequest {
		want = 1
	}
	if len(lines) != want {
		s.failf("%s gets %d, and has the audit lines %q", r.route, status, lines)
	}
	for _, line := range lines {
		for _, field := range auditFields(r) {
			if !slices.Contains(strings.Fields(line), field) {
				s.failf("the audit line of %s lacks %s: %s", r.route, field, line)
			}
		}
	}
	return status, reply, nil
}

// auditFields say who has made a request, with which key, and as whom.
func auditFields(r request) (fields []string) {
	by := "admin"
	if r.key != nil {
		by, fields = r.key.owner.name, []string{fmt.Sprint("key_id=", r.key.id)}
	}
	as := by
	if r.as != nil {
		as = r.as.name
	}
	return append(fields, "by="+by, "as="+as)
}
