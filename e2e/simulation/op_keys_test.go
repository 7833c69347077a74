package simulation

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
)

const (
	mostKeys = 8

	// timePrecision is that of the times in a reply.
	timePrecision = time.Millisecond
)

type key struct {
	name, secret string
	id           int64
	owner        *user
	scope        wire.Scope
	end          time.Time // zero for never
	revoked      bool
}

func (k *key) String() string {
	if k == nil {
		return "the socket"
	}
	return k.name
}

func (k *key) exists() bool { return !k.revoked && k.owner.exists() }
func (k *key) works() bool  { return k.exists() && !k.owner.disabled && !hasEnded(k.end) }

// hasEnded takes zero for never, as does sooner.
func hasEnded(end time.Time) bool { return !end.IsZero() && !time.Now().Before(end) }

func sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// limit returns when something that k has made must end. A nil k is the socket.
func (k *key) limit(end time.Time) time.Time {
	if k == nil {
		return end
	}
	return sooner(end, k.end)
}

// latestOf returns the last few objects. Older ones have mostly ended.
func latestOf[T any](objects []T, n int) []T { return objects[max(len(objects)-n, 0):] }

// pickKey mostly picks one that works.
func (s *sim) pickKey() *key {
	if s.chance(3) || !slices.ContainsFunc(s.keys, (*key).works) {
		return pick(s, latestOf(s.keys, mostKeys), nil)
	}
	return pick(s, s.keys, (*key).works)
}

// drawCaller returns a request with a key or at the socket, and the user whom it is for.
func (s *sim) drawCaller(route string) (request, *user) {
	u := s.pickUser()
	if len(s.keys) == 0 || !s.chance(3) {
		return request{as: u, route: route}, u
	}
	k := s.pickKey()
	if s.chance(3) {
		return request{key: k, as: u, route: route}, u
	}
	return request{key: k, route: route}, k.owner
}

// makeKey makes a key, asks with that for another, and uses both.
func (s *sim) makeKey() {
	s.needDisk()
	r, owner := s.drawCaller("POST /v1/keys")
	for _, kind := range []string{"key", "subkey"} {
		k := s.askForKey(r, owner, kind)
		if k == nil {
			break
		}
		s.signInWith(k)
		s.use(k)
		r = request{key: k, route: r.route}
	}
	if kept := where(s.keys, (*key).exists); len(kept) > mostKeys {
		s.revoke(kept[0])
	}
}

// askForKey returns nil if that is refused, as it must be.
func (s *sim) askForKey(r request, owner *user, kind string) *key {
	k := &key{name: s.newName(kind), owner: owner, scope: oneOf(s, wire.ScopeFull, wire.ScopeFull, wire.ScopeRead, wire.ScopeItems)}
	in := wire.KeyInput{Name: k.name, Scope: k.scope}
	if k.scope == wire.ScopeFull && s.chance(2) {
		in.Scope = ""
	}
	if life := oneOf(s, 0, 0, 2*time.Minute, 12*time.Minute, 3*time.Hour); life > 0 {
		in.ExpiresIn, k.end = new(wire.Duration(life)), time.Now().Add(life)
	}
	s.say("%s asks with %s for %s", owner, r.key, asJSON(in))
	r.body = in
	reply, opened := s.checkAccess(r)
	if !opened {
		return nil
	}
	var added wire.AddedKey
	s.must(json.Unmarshal(reply, &added))
	if added.Scope != k.scope || added.User != owner.name {
		s.failf("%s is made with the scope %s, for %s", k, added.Scope, added.User)
	}
	s.count("keys that end with the key that made them", r.key.limit(k.end) != k.end)
	k.id, k.secret, k.end = added.ID, added.Secret, s.checkEnd(k.name, added.ExpiresAt, r.key.limit(k.end))
	s.keys = append(s.keys, k)
	return k
}

// checkEnd returns the end that a reply shows, which is the one that counts.
func (s *sim) checkEnd(what string, shown wire.Time, want time.Time) time.Time {
	if shown.Sub(want).Abs() > timePrecision {
		s.failf("%s is shown to end at %v, not %v", what, shown, want)
	}
	return shown.Time
}

func (s *sim) revokeKey() {
	k := pick(s, s.keys, (*key).exists)
	s.revoke(k)
	s.checkKey(k)
	s.checkSignIns()
}

func (s *sim) revoke(k *key) {
	s.say("%s revokes %s", k.owner, k)
	k.revoked = s.call(request{as: k.owner, route: fmt.Sprint("DELETE /v1/keys/", k.id)})
}

func (s *sim) useKey() { s.use(s.pickKey()) }

func (s *sim) use(k *key) {
	s.say("%s is used on every route", k)
	s.checkKey(k)
	s.aroundEnd(k.end, func() { s.checkKey(k) })
}

// aroundEnd sometimes runs check just before an end that is near, and at it.
func (s *sim) aroundEnd(end time.Time, check func()) {
	if hasEnded(end) || end.IsZero() || time.Until(end) > 20*time.Minute || !s.chance(3) {
		return
	}
	for _, at := range []time.Time{end.Add(-timePrecision), end} {
		s.say("%v pass", time.Until(at))
		s.pass(time.Until(at))
		check()
		s.checkSignIns()
	}
}

// checkKeysOf tries the keys of a user who has been disabled, enabled or removed.
func (s *sim) checkKeysOf(u *user) {
	for _, k := range s.keys {
		if k.owner == u && !k.revoked {
			s.checkAccess(request{key: k, route: "GET /v1/items?limit=1"})
			s.count("keys of a disabled user", u.disabled && !hasEnded(k.end))
		}
	}
}
