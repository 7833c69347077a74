package model

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/text"
)

// A Mark names one of the lists in which the store keeps a user's webhooks, so that
// a request reads only those that it needs. Marks are stored, and have no NUL.
type Mark string

// The marks that a webhook has by its state.
const (
	MarkAll       Mark = ""
	MarkFailing   Mark = "failing"   // see [WebhookInfo.Failing]
	MarkQueued    Mark = "queued"    // it has pending deliveries
	MarkHeld      Mark = "held"      // it has some, and is paused or retired
	MarkThrottled Mark = "throttled" // it has some, and its receiver asked for a pause
	MarkDoubtful  Mark = "doubtful"  // it has LostFeeds, or may deserve another warning that is not about a tag alone

	// MarkTestFailed is for [Health.TestFailed]. A failed test is dismissed at once, so no other mark finds it.
	MarkTestFailed Mark = "test"

	// MarkHiddenURL takes the place of [URLMark] for a URL that is stored without its tokens.
	MarkHiddenURL Mark = "url"
)

// TagMarkPrefix is how every [TagMark] starts.
const TagMarkPrefix = "tag:"

// TagMark marks the webhooks that name a tag, also in a rule, and are not retired.
func TagMark(tag string) Mark {
	return Mark(TagMarkPrefix + strings.ReplaceAll(text.Fold(tag), "\x00", ""))
}

// Tag returns the folded tag of a [TagMark].
func (m Mark) Tag() string { return strings.TrimPrefix(string(m), TagMarkPrefix) }

// URLMark marks the webhooks that have a URL, and are not retired.
func URLMark(url string) Mark {
	sum := sha256.Sum256([]byte(url))
	return Mark("url:" + hex.EncodeToString(sum[:12]))
}

// Place orders webhooks by name. It has the id too, since a retired webhook may share its name with another.
func (w Webhook) Place() string { return fmt.Sprintf("%s\x00%019d", strings.ToLower(w.Name), w.ID) }

// A WebhookQuery selects those of one user's webhooks that have a mark.
type WebhookQuery struct {
	UserID int64
	Mark   Mark
	From   string // the least [Webhook.Place]
	Name   string // only those with this name, in any case; it replaces From
	Limit  int    // zero means all
}

// QueriesOfURL returns the queries that between them select every webhook of w's owner
// that has w's URL and is not retired. They may select others too.
func QueriesOfURL(w Webhook) []WebhookQuery {
	return []WebhookQuery{{UserID: w.UserID, Mark: URLMark(w.URL)}, {UserID: w.UserID, Mark: MarkHiddenURL}}
}

// Failing reports whether w needs its owner, as far as what is stored can tell: it is disabled, or has
// deliveries unsent while its receiver is down or failed the last attempt without asking for a pause.
func (w WebhookInfo) Failing() bool {
	h := w.Health
	switch {
	case !w.RetiredAt.IsZero() || w.Suspended:
		return false
	case w.Disabled != "":
		return true
	case w.Paused || h.Unsent() == 0:
		return false
	}
	return !h.Lane.DownSince.IsZero() || h.LastError != "" && !h.Held()
}

// Held reports whether the receiver's last reply asked for a pause, which pending deliveries wait for.
func (h Health) Held() bool { return h.Pending > 0 && h.Lane.HoldUntil.After(h.LastAttemptedAt) }
