package console

import (
	"crypto/rand"
	"crypto/sha256"
	"sync"
	"time"

	"github.com/feedlatch/feedlatch/internal/admin"
)

// maxSessions is for each user, so that none can crowd out another.
const maxSessions = 32

// A session stands for the key with which it was opened.
type session struct {
	userID, keyID int64
	expires       time.Time

	notice     notice
	noticePath string // the only page that may show it, whatever other tabs load
}

// sessions are found by their token's hash, so a search's duration says nothing of a token.
type sessions struct {
	mu   sync.Mutex
	open map[[sha256.Size]byte]*session
}

func hashToken(token string) [sha256.Size]byte { return sha256.Sum256([]byte(token)) }

// start returns the token of a new session. At the limit, it ends the user's oldest.
func (s *sessions) start(c admin.Caller, lifetime time.Duration) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var oldest [sha256.Size]byte
	now, count := time.Now(), 0
	for hash, other := range s.open {
		if now.After(other.expires) {
			delete(s.open, hash)
		} else if other.userID == c.UserID {
			if count++; count == 1 || other.expires.Before(s.open[oldest].expires) {
				oldest = hash
			}
		}
	}
	if count >= maxSessions {
		delete(s.open, oldest)
	}
	if s.open == nil {
		s.open = map[[sha256.Size]byte]*session{}
	}
	token := rand.Text()
	s.open[hashToken(token)] = &session{userID: c.UserID, keyID: c.KeyID, expires: now.Add(lifetime)}
	return token
}

// use calls f on the session that token names, and returns what f left of it.
// Without one it returns a session of no user.
func (s *sessions) use(token string, f func(*session)) session {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.open[hashToken(token)]
	if found == nil || time.Now().After(found.expires) {
		return session{}
	}
	f(found)
	return *found
}

func (s *sessions) find(token string) session { return s.use(token, func(*session) {}) }

// end returns the session to one caller only, however many ask at once.
func (s *sessions) end(token string) session {
	return s.use(token, func(*session) { delete(s.open, hashToken(token)) })
}

func (s *sessions) leave(token, path string, n notice) {
	s.use(token, func(found *session) { found.notice, found.noticePath = n, path })
}

// collect returns the notice that was left for a page, and forgets it.
func (s *sessions) collect(token, path string) (n notice) {
	s.use(token, func(found *session) {
		if found.noticePath == path {
			n, found.notice = found.notice, notice{}
		}
	})
	return n
}
