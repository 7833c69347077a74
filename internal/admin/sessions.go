package admin

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// maxSessions is for each user, so that none can crowd out another.
const maxSessions = 32

// A SessionKind keeps tokens of different uses apart.
type SessionKind struct {
	name     string
	Lifetime time.Duration
}

// The kinds of session.
var (
	BrowserSession = SessionKind{"session", 7 * 24 * time.Hour}
	SignInLink     = SessionKind{"link", 15 * time.Minute} // to be ended by its first use
)

// A session stands for the key with which it was opened, which is admin's if admin
// acted as the user. A user's sessions of one kind are one record, oldest first.
// A token is the user's id, a dot and random text, and only its hash is stored.
type session struct {
	Hash          []byte    `json:"hash"`
	KeyID         int64     `json:"key"` // zero if it goes back to a local caller
	ExpiresAt     time.Time `json:"expires"`
	TimesDisabled int       `json:"timesDisabled,omitempty"` // of the user, when it was opened
}

// StartSession returns the token of a new session, which outlives a restart, and
// when that ends at the latest. At the limit, it ends the user's oldest.
func (a *Admin) StartSession(kind SessionKind, c Caller) (token string, end time.Time, err error) {
	if err := c.RequireScope(wire.ScopeRead); err != nil {
		return "", time.Time{}, inField("key", err)
	}
	token = fmt.Sprint(c.UserID, ".", rand.Text())
	started := session{hashKey(token), c.KeyID, time.Now().Add(kind.Lifetime), c.timesDisabled}
	return token, c.noLaterThanKey(started.ExpiresAt), a.editSessions(kind, c.UserID, func(open []session) []session {
		return append(open[max(len(open)+1-maxSessions, 0):], started)
	})
}

// AddSignInLink returns a link that opens the console as c. reachedAt is the
// address that c's request was made to, or empty for a local caller.
func (a *Admin) AddSignInLink(c Caller, reachedAt string) (wire.SignInLink, error) {
	base := cmp.Or(a.PublicURL(), reachedAt, a.options.ListenURL)
	if base == "" {
		return wire.SignInLink{}, fail(wire.CodeNotRunning, "the console is not served; set `listen` in the configuration file, such as 127.0.0.1:8686, and restart the daemon")
	}
	user, err := a.store.User(c.UserID)
	if err != nil {
		return wire.SignInLink{}, err
	}
	if user.Disabled {
		return wire.SignInLink{}, fail(wire.CodeForbidden, "the user %s is disabled, and cannot sign in; enable them first", quote(user.Name))
	}
	token, end, err := a.StartSession(SignInLink, c)
	if err != nil {
		return wire.SignInLink{}, err
	}
	return wire.SignInLink{URL: base + "/sign-in?link=" + token, User: c.Name, ExpiresAt: wire.At(end)}, nil
}

// PublicURL returns the setting public_url, or "".
func (a *Admin) PublicURL() string { return a.settings.Load().PublicURL }

// SessionCaller returns the caller of a session, which lasts only while its key
// works, and until its user is disabled.
func (a *Admin) SessionCaller(kind SessionKind, token string) (Caller, error) {
	record, err := a.store.Record(kind.recordKey(tokenUser(token)))
	if err != nil {
		return Caller{}, err
	}
	found, _ := takeSession(openSessions(record), token)
	return a.callerOf(found, token)
}

// EndSession ends a session. It returns what [Admin.SessionCaller] would have;
// of several calls at once, only one succeeds.
func (a *Admin) EndSession(kind SessionKind, token string) (Caller, error) {
	var ended session
	err := a.editSessions(kind, tokenUser(token), func(open []session) (rest []session) {
		ended, rest = takeSession(open, token)
		return rest
	})
	if err != nil {
		return Caller{}, err
	}
	return a.callerOf(ended, token)
}

func (a *Admin) callerOf(s session, token string) (c Caller, err error) {
	ended := fail(wire.CodeUnauthorized, "this link or session has been used, or has expired; ask for a new link, or sign in with a key")
	if s.Hash == nil {
		return Caller{}, ended
	}
	c.Credential = Local().Credential
	if s.KeyID != 0 {
		c, err = a.keyCaller(s.KeyID)
	}
	if err != nil {
		return Caller{}, err
	}
	user, err := a.enabledUser(tokenUser(token))
	if err != nil {
		return Caller{}, err
	}
	if user.TimesDisabled != s.TimesDisabled {
		return Caller{}, ended
	}
	c.Portal = c.Holder != user.Name
	return c.as(user), nil
}

func (a *Admin) editSessions(kind SessionKind, userID int64, edit func([]session) []session) error {
	return a.store.UpdateRecord(kind.recordKey(userID), func(r *model.Record) (err error) {
		open := edit(openSessions(*r))
		*r = model.Record{}
		if len(open) > 0 {
			r.ExpiresAt = open[len(open)-1].ExpiresAt
			r.Value, err = json.Marshal(open)
		}
		return err
	})
}

func (k SessionKind) recordKey(userID int64) string { return fmt.Sprint(k.name, "/", userID) }

func tokenUser(token string) int64 {
	id, _, _ := strings.Cut(token, ".")
	return parseID(id)
}

// openSessions takes a record that is absent or unreadable for an empty one.
func openSessions(r model.Record) []session {
	var all []session
	if json.Unmarshal(r.Value, &all) != nil {
		return nil
	}
	return slices.DeleteFunc(all, func(s session) bool { return !time.Now().Before(s.ExpiresAt) })
}

// takeSession returns token's session, or a zero one, and the others.
func takeSession(open []session, token string) (session, []session) {
	hash := hashKey(token)
	i := slices.IndexFunc(open, func(s session) bool { return bytes.Equal(s.Hash, hash) })
	if i < 0 {
		return session{}, open
	}
	return open[i], slices.Concat(open[:i], open[i+1:])
}

// noticeLifetime need only outlast a redirect.
const noticeLifetime = 10 * time.Minute

// LeaveNotice keeps data for a session's next visit to a page, in place of any
// that it left before. The data may hold a secret, so it is stored encrypted
// under the session's token.
func (a *Admin) LeaveNotice(token, page string, data []byte) error {
	left := model.Record{Value: seal(token+" "+page, data), ExpiresAt: time.Now().Add(noticeLifetime)}
	return a.store.UpdateRecord(noticeKey(token), func(r *model.Record) error {
		*r = left
		return nil
	})
}

// TakeNotice returns what was left for a page, once, and otherwise nil.
func (a *Admin) TakeNotice(token, page string) ([]byte, error) {
	left, err := a.store.Record(noticeKey(token))
	if err != nil || left.Value == nil {
		return nil, err
	}
	data, _ := unseal(token+" "+page, left.Value)
	if data == nil {
		return nil, nil // It is for another page.
	}
	var taken []byte
	err = a.store.UpdateRecord(noticeKey(token), func(r *model.Record) error {
		taken = nil
		if bytes.Equal(r.Value, left.Value) {
			taken, r.Value = data, nil
		}
		return nil
	})
	return taken, err
}

func noticeKey(token string) string { return fmt.Sprintf("notice/%x", hashKey(token)) }
