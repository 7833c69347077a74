package rules

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// The kinds of object that have an id.
const (
	KindUser    = "user"
	KindKey     = "key"
	KindFeed    = "feed"
	KindWebhook = "webhook"
)

// An Identity is what makes a feed or webhook unique among its owner's.
type Identity struct {
	Kind      string
	ID, User  int64
	Name, URL string
	Retired   bool // so its name and URL are free for others

	// Settings is equal for webhooks that would send the same messages. Those that
	// differ in it may share a URL. It is empty for a feed.
	Settings string
}

// FeedIdentity returns the identity of a feed.
func FeedIdentity(f model.Feed) Identity {
	return Identity{KindFeed, f.ID, f.UserID, f.Name, f.URL, !f.RetiredAt.IsZero(), ""}
}

// WebhookIdentity returns the identity of a webhook.
func WebhookIdentity(w model.Webhook) Identity {
	return Identity{KindWebhook, w.ID, w.UserID, w.Name, w.URL, !w.RetiredAt.IsZero(), settingsOf(w)}
}

// settingsOf returns, as JSON, all of a webhook that decides what its receiver gets.
// It lists only what is left out, so a new setting counts without being named here.
func settingsOf(w model.Webhook) string {
	w.ID, w.UserID, w.After = 0, 0, 0
	w.Name, w.Label, w.URL = "", "", ""
	w.Secret, w.OldSecret, w.OldSecretUntil = "", "", time.Time{}
	w.SecretGiven, w.SecretURL, w.AllowPrivate = false, false, false
	w.Standing = model.Standing{}
	w.LostFeeds = nil
	w.FeedIDs = slices.Sorted(slices.Values(w.FeedIDs))
	w.Tags = slices.Sorted(slices.Values(w.Tags))
	w.Events = slices.Sorted(slices.Values(w.Events))
	if len(w.Events) == 0 {
		w.Events = []model.EventType{model.ItemCreated}
	}
	w.Format = cmp.Or(w.Format, "item")
	w.Concurrency = max(w.Concurrency, 1)
	settings, _ := json.Marshal(w) // It is stored as JSON, so this cannot fail.
	return string(settings)
}

// FoldName returns the form in which names are compared and sorted.
func FoldName(name string) string { return strings.ToLower(name) }

// CheckUnique returns a [*model.ConflictError] if another of its owner's feeds, or
// webhooks, has an object's URL or name. The object itself may be among others.
func CheckUnique[T any](object T, others []T, identity func(T) Identity) error {
	i := identity(object)
	if i.Retired {
		return nil
	}
	var rest []Identity
	for _, other := range others {
		if o := identity(other); o.ID != i.ID {
			rest = append(rest, o)
		}
	}
	return newIndex(rest).conflict(i)
}

// An index finds one user's feeds, or webhooks, by name and by URL. It leaves out the retired.
type index struct {
	byName map[string]Identity
	byURL  map[string][]Identity
}

func newIndex(all []Identity) index {
	x := index{map[string]Identity{}, map[string][]Identity{}}
	for _, i := range all {
		if !i.Retired {
			x.byName[FoldName(i.Name)] = i
			x.byURL[i.URL] = append(x.byURL[i.URL], i)
		}
	}
	return x
}

// withURL returns the object that has i's URL and either its name or its settings, or zero.
func (x index) withURL(i Identity) (found Identity) {
	for _, other := range x.byURL[i.URL] {
		if FoldName(other.Name) == FoldName(i.Name) {
			return other
		}
		if found.ID == 0 && other.Settings == i.Settings {
			found = other
		}
	}
	return found
}

// conflict says which object has i's URL, or else its name. It returns nil if none has.
func (x index) conflict(i Identity) error {
	if other := x.withURL(i); other.ID != 0 {
		return &model.ConflictError{Field: "url", Name: other.Name}
	}
	if other, found := x.byName[FoldName(i.Name)]; found {
		return &model.ConflictError{Field: "name", Name: other.Name}
	}
	return nil
}
