// Package dedupe decides whether a webhook's Dedupe holds an entry back, because
// another feed has announced it. It does no I/O. The store applies it to what it has
// noted, and package history to what it remembers while it reads.
package dedupe

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/feedlatch/feedlatch/store/model"
)

// Longest bounds how long a link is remembered, whatever a webhook asks for.
const Longest = 365 * 24 * time.Hour

// A Link is the key of an [Announcement]: a webhook, and a link, a title or both.
type Link struct {
	Webhook int64
	Key     uint64 // Entry.LinkKey, or a hash made in this package
}

// An Announcement is the last time that a link, a title or both went to
// a webhook with Dedupe. For a copy that was held back, it names the original.
type Announcement struct {
	Event  int64     `json:"event"`
	FeedID int64     `json:"feed"`
	Until  time.Time `json:"until"`

	Shared  bool   `json:"shared,omitempty"`  // the link or title stands for more than one entry
	Episode uint64 `json:"episode,omitempty"` // a hash of the audio or video file's URL
}

// Covers reports whether a came before e, within Dedupe, and from another feed. A
// feed never holds back its own entries: some give them all one link.
func (a Announcement) Covers(e *model.Event) bool {
	return a.Event < e.Number && a.FeedID != e.FeedID && e.CreatedAt.Before(a.Until)
}

// Pruned returns what pruning leaves of an announcement, given its
// webhook's Dedupe, which is zero if the webhook is gone.
func Pruned(a Announcement, window time.Duration, now time.Time) (_ Announcement, keep bool) {
	if latest := now.Add(Longest); a.Until.After(latest) {
		a.Until = latest
	}
	return a, window != 0 && !a.Until.Before(now)
}

// linkOf and the other functions that return a [Link] make keys that are stored, so they must not change.
func linkOf(webhookID int64, e *model.Event) Link { return Link{webhookID, e.Entry.LinkKey} }

func titledLinkOf(webhookID int64, e *model.Event) Link {
	title := strings.ToLower(strings.Join(strings.Fields(e.Entry.Title), " "))
	return Link{webhookID, xxhash.Sum64String("title " + strconv.FormatUint(e.Entry.LinkKey, 16) + " " + title)}
}

// copyOf is the key of an entry that was held back. Edits of its title and text do not change it.
func copyOf(webhookID int64, e *model.Event) Link {
	entry := cmp.Or(e.Entry.GUID, strconv.FormatUint(e.Entry.LinkKey, 16))
	return Link{webhookID, xxhash.Sum64String("copy " + strconv.FormatInt(e.FeedID, 16) + " " + entry)}
}

// Links returns the keys of all the announcements that bear on an event.
func Links(webhookID int64, e *model.Event) []Link {
	switch e.Type {
	case model.ItemUpdated:
		return []Link{copyOf(webhookID, e)}
	case model.ItemCreated:
		links := []Link{linkOf(webhookID, e), titledLinkOf(webhookID, e)}
		if title := headline(e); title != "" {
			links = append(links, storyOf(webhookID, title), titleInFeed(webhookID, e.FeedID, title))
		}
		return links
	default:
		return nil
	}
}

// DuplicateOf returns the event because of which Dedupe holds e back, or zero. announced
// has those of e's [Links] that are stored. Only what the webhook dedupes by has been
// noted, so it needs no settings.
func DuplicateOf(webhookID int64, e *model.Event, announced map[Link]Announcement) int64 {
	return duplicateOf(webhookID, e, NewLedger(announced).get, true, true)
}

// duplicateOf takes a new entry for a duplicate if another feed announced its
// link or its title, and an update if its entry was one.
func duplicateOf(webhookID int64, e *model.Event, announced func(Link) Announcement, byLink, byTitle bool) (original int64) {
	if e.Type == model.ItemUpdated && hasIdentity(e) {
		if held := announced(copyOf(webhookID, e)); held.Covers(e) {
			return held.Event
		}
	}
	if e.Type == model.ItemCreated && byLink && e.Entry.LinkKey != 0 {
		original = sameLink(webhookID, e, announced)
	}
	if e.Type == model.ItemCreated && byTitle && original == 0 {
		original = sameStory(webhookID, e, announced)
	}
	return original
}

func hasIdentity(e *model.Event) bool { return e.Entry.GUID != "" || e.Entry.LinkKey != 0 }

// sameLink returns the event of another feed that announced e's link, or zero.
// Where the link does not tell one entry from another, the title must be the same too.
func sameLink(webhookID int64, e *model.Event, announced func(Link) Announcement) int64 {
	if last := announced(titledLinkOf(webhookID, e)); last.Covers(e) {
		return last.Event
	}
	last, episode := announced(linkOf(webhookID, e)), episodeOf(e)
	otherEpisode := episode != 0 && last.Episode != 0 && episode != last.Episode
	if last.Covers(e) && !last.Shared && !otherEpisode && !linksToHomePage(e) {
		return last.Event
	}
	return 0
}

// linksToHomePage reports whether an entry's link is a site's front page, or its feed's.
func linksToHomePage(e *model.Event) bool {
	link, err := url.Parse(e.Entry.URL)
	if err != nil || link.Host == "" || link.RawQuery != "" || link.Fragment != "" {
		return false
	}
	path := strings.TrimSuffix(link.Path, "/")
	site, err := url.Parse(e.Feed.SiteURL)
	return path == "" || err == nil && site.Host == link.Host && strings.HasPrefix(site.Path+"/", path+"/")
}

func episodeOf(e *model.Event) uint64 {
	for _, m := range e.Entry.Media {
		if !strings.HasPrefix(m.Type, "image/") {
			return xxhash.Sum64String(m.URL)
		}
	}
	return 0
}

// Reach returns how far back the entries can lie that bear on what w's Dedupe makes of a new one.
func Reach(w *model.Webhook) time.Duration {
	if w.Dedupe != 0 && byTitle(w) {
		return max(w.Dedupe, titleMemory)
	}
	return w.Dedupe
}
