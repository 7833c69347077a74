package store

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/feedlatch/feedlatch/internal/redact"
)

// The feed list holds what listings order, filter and count by, so that they
// decode only the feeds that they return.

const (
	flagFailing byte = 1 << iota
	flagPaused
	flagFromFile
	flagRetired
)

const defaultPage = 50

// A FeedQuery selects a page of one user's feeds.
type FeedQuery struct {
	UserID  int64
	Search  string // in the name, URL, title or tags, without regard to case
	Tag     string
	Failing bool   // only those whose last poll failed
	After   string // the cursor of the page before
	Limit   int    // zero means 50
}

// FeedCounts counts feeds that are not retired.
type FeedCounts struct {
	Total, Failing, Paused int
}

// Feeds returns a page of feeds, by name, and the cursor of the next page or "".
// A cursor that it did not make is [ErrNotFound].
func (s *Store) Feeds(q FeedQuery) (page []FeedInfo, next string, err error) {
	after, err := base64.RawURLEncoding.DecodeString(q.After)
	if err != nil {
		return nil, "", notFound("cursor", fmt.Sprintf("%q", q.After))
	}
	prefix := key(q.UserID)
	search, tag := []byte(strings.ToLower(q.Search)), []byte("\t"+strings.ToLower(q.Tag)+"\t")
	err = inspect(s.db, func(t *txn) error {
		for k, v := range t.scan(feedList, prefix, append(key(q.UserID), after...)) {
			if q.Failing && v[0]&flagFailing == 0 || q.Tag != "" && !bytes.Contains(v[1:], tag) || !bytes.Contains(v[1:], search) {
				continue
			}
			if len(page) == cmp.Or(q.Limit, defaultPage) {
				next = base64.RawURLEncoding.EncodeToString(k[len(prefix):])
				break
			}
			info, err := s.feedInfo(t, listedID(k))
			if err != nil {
				return err
			}
			page = append(page, info)
		}
		return nil
	})
	return page, next, err
}

// CountFeeds counts a user's feeds, or everyone's for zero.
func (s *Store) CountFeeds(userID int64) (FeedCounts, error) {
	return view(s, func(t *txn) (counts FeedCounts, _ error) {
		for _, v := range t.scan(feedList, userPrefix(userID), nil) {
			if v[0]&flagRetired == 0 {
				counts.Total++
			}
			if v[0]&flagFailing != 0 {
				counts.Failing++
			}
			if v[0]&flagPaused != 0 {
				counts.Paused++
			}
		}
		return counts, nil
	})
}

func userPrefix(userID int64) []byte {
	if userID == 0 {
		return nil
	}
	return key(userID)
}

// flaggedFeeds returns the ids of admin's feeds that have a flag.
func (t *txn) flaggedFeeds(flag byte) (ids []int64) {
	for k, v := range t.scan(feedList, key(AdminID), nil) {
		if v[0]&flag != 0 {
			ids = append(ids, listedID(k))
		}
	}
	return ids
}

func listKey(f Feed) []byte {
	return append(append(key(f.UserID), strings.ToLower(f.Name)+"\x00"...), key(f.ID)...)
}

func listedID(k []byte) int64 { return part(k[len(k)-8:], 0) }

func listEntry(f Feed, status FeedStatus) []byte {
	var flags byte
	switch {
	case !f.RetiredAt.IsZero():
		flags = flagRetired
	case f.Paused:
		flags = flagPaused
	case f.Disabled != "" || status.Error != "":
		flags = flagFailing
	}
	if f.FromFile {
		flags |= flagFromFile
	}
	// Only tags stand between tabs, and a search must not confirm a guess at a secret.
	words := strings.ReplaceAll(f.Name+"\n"+redact.URL(f.URL)+"\n"+status.Title, "\t", " ")
	return append([]byte{flags}, strings.ToLower(words+"\t"+strings.Join(f.Tags, "\t")+"\t")...)
}
