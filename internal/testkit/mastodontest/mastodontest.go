// Package mastodontest has a stand-in for a Mastodon server.
package mastodontest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rivo/uniseg"
)

// Token is the access token of the account.
const Token = "T0KEN"

// What Mastodon takes for a mention and a hashtag. Of the first, this is the older and wider rule.
const (
	Mention = `(?:^|[^/\pL\pN_])@\w+`
	Hashtag = `(?:^|[^=/)\pL\pN])[#＃][\pL_]`
)

// Link knows few top-level domains, where a real server has a list that is some years old.
var Link = regexp.MustCompile(`https?://[a-z0-9.-]+\.(?:com|edu|net|org|[a-z]{2})\b(?::\d+)?(?:[/?][^\s<>()]*[\pL\pN_/#-]|/)?`)

// Length counts as Mastodon does: graphemes, with the content warning, and 23 for a link.
func Length(warning, status string) int {
	return uniseg.GraphemeClusterCount(warning + Link.ReplaceAllString(status, strings.Repeat("x", 23)))
}

// A Server has one account, and keeps to Mastodon's rules for length,
// rate, scopes and Idempotency-Key. Its fields are set before it serves.
type Server struct {
	MaxCharacters int  // zero means 500
	WriteOnly     bool // the token lacks the scopes to read

	mu       sync.Mutex
	statuses []Status
}

// A Status is what a Server has been posted.
type Status struct {
	ID        string    `json:"id"`
	CreatedAt time.Time `json:"created_at"`
	Content   string    `json:"content"`
	Account   string    `json:"account"` // only makes a page as long as a real one

	Text       string `json:"status"`
	Warning    string `json:"spoiler_text"`
	Visibility string `json:"visibility"`
	Language   string `json:"language"`
	Key        string `json:"-"`
}

// Statuses returns the account's, oldest first.
func (m *Server) Statuses() []Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.statuses)
}

// Add posts as another of the account's apps would.
func (m *Server) Add(text string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.add(Status{Text: text})
}

var remoteMention = regexp.MustCompile(`(^|\s)@(\w+)@[\w.]+`)

func (m *Server) add(s Status) Status {
	shown := remoteMention.ReplaceAllString(html.EscapeString(s.Text), `$1<a class="mention">@<span>$2</span></a>`)
	s.Content = "<p>" + strings.ReplaceAll(shown, "\n", "<br />") + "</p>"
	s.ID, s.CreatedAt, s.Account = strconv.Itoa(len(m.statuses)+1), time.Now(), strings.Repeat(".", 2000)
	m.statuses = append(m.statuses, s)
	return s
}

func (m *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	code, reply := m.answer(w.Header(), r)
	if problem, isError := reply.(string); isError {
		reply = map[string]string{"error": problem}
	}
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(reply)
}

func (m *Server) answer(h http.Header, r *http.Request) (code int, reply any) {
	switch route := r.Method + " " + r.URL.Path; {
	case r.Header.Get("Authorization") != "Bearer "+Token:
		return http.StatusUnauthorized, "The access token is invalid"
	case route == "POST /api/v1/statuses":
		return m.post(h, r)
	case m.WriteOnly:
		return http.StatusForbidden, "This action is outside the authorized scopes"
	case route == "GET /api/v1/accounts/verify_credentials":
		return http.StatusOK, map[string]string{"id": "14715"}
	case route == "GET /api/v1/accounts/14715/statuses":
		end := len(m.statuses)
		if before, err := strconv.Atoi(r.FormValue("max_id")); err == nil {
			end = before - 1
		}
		page := append([]Status{}, m.statuses[max(end-40, 0):end]...)
		slices.Reverse(page)
		return http.StatusOK, page
	}
	return http.StatusNotFound, "Not Found"
}

func (m *Server) post(h http.Header, r *http.Request) (code int, reply any) {
	const period, allowed = 3 * time.Hour, 300
	s := Status{Key: r.Header.Get("Idempotency-Key")}
	if err := json.NewDecoder(r.Body).Decode(&s); err != nil {
		return http.StatusBadRequest, "Error while parsing request parameters"
	}
	start, left := time.Now().Truncate(period), allowed
	for _, earlier := range m.statuses {
		if s.Key != "" && earlier.Key == s.Key && time.Since(earlier.CreatedAt) < time.Hour {
			return http.StatusOK, earlier
		}
		if !earlier.CreatedAt.Before(start) {
			left--
		}
	}
	if limit := cmp.Or(m.MaxCharacters, 500); Length(s.Warning, s.Text) > limit {
		return http.StatusUnprocessableEntity, fmt.Sprintf("Validation failed: Text character limit of %d exceeded", limit)
	}
	h.Set("X-RateLimit-Remaining", strconv.Itoa(max(left-1, 0)))
	h.Set("X-RateLimit-Reset", start.Add(period).UTC().Format("2006-01-02T15:04:05.000000Z"))
	if left <= 0 {
		return http.StatusTooManyRequests, "Too many requests"
	}
	return http.StatusOK, m.add(s)
}
