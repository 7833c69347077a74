package rules

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/cespare/xxhash/v2"

	"github.com/feedlatch/feedlatch/store/model"
)

// LongestDedupe bounds how long a link is remembered, whatever a webhook asks for.
const LongestDedupe = 365 * 24 * time.Hour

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

// PrunedAnnouncement returns what pruning leaves of an announcement, given its
// webhook's Dedupe, which is zero if the webhook is gone.
func PrunedAnnouncement(a Announcement, window time.Duration, now time.Time) (_ Announcement, keep bool) {
	if latest := now.Add(LongestDedupe); a.Until.After(latest) {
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
	return duplicateOf(webhookID, e, announcements{stored: announced}.get, true, true)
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

// announcements are the stored ones, with the changes of one fan-out on top.
type announcements struct {
	stored  map[Link]Announcement
	changed map[Link]Announcement
}

func (all announcements) get(link Link) Announcement {
	if a, found := all.changed[link]; found {
		return a
	}
	return all.stored[link]
}

// admit reports whether e may go to a webhook, and notes what later events must know.
func (all announcements) admit(webhookID int64, e *model.Event, window time.Duration, by []string) bool {
	if window == 0 {
		return true
	}
	byLink := len(by) == 0 || slices.Contains(by, "link")
	byTitle := slices.Contains(by, "title")
	original := duplicateOf(webhookID, e, all.get, byLink, byTitle)
	if e.Type != model.ItemCreated {
		return original == 0
	}
	a := Announcement{Event: e.Number, FeedID: e.FeedID, Until: e.CreatedAt.Add(min(window, LongestDedupe))}
	if byTitle {
		all.noteTitle(webhookID, e, a, original != 0)
	}
	switch {
	case original != 0 && hasIdentity(e):
		// The copy's updates are held back too, and may come long after the window.
		all.changed[copyOf(webhookID, e)] = Announcement{Event: original, Until: e.CreatedAt.Add(LongestDedupe)}
	case original == 0 && byLink && e.Entry.LinkKey != 0:
		all.changed[titledLinkOf(webhookID, e)] = a
		usedBefore := e.CreatedAt.Before(all.get(linkOf(webhookID, e)).Until)
		a.Shared = usedBefore || linksToHomePage(e)
		a.Episode = episodeOf(e)
		all.changed[linkOf(webhookID, e)] = a
	}
	return original == 0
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

const (
	// A title tells one story from another only with this many words, not counting numbers.
	headlineWords = 4

	// titleMemory is for how long, at least, a feed's titles are known, so that
	// one which it uses every week or month is seen to recur.
	titleMemory = 62 * 24 * time.Hour
)

// headline returns an entry's title without its case and punctuation, or "" if it is too short to count.
func headline(e *model.Event) string {
	words := strings.FieldsFunc(strings.ToLower(e.Entry.Title), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark)
	})
	count := 0
	for _, word := range words {
		count += wordsIn(word)
	}
	if count < headlineWords {
		return ""
	}
	return strings.Join(words, " ")
}

// wordsIn counts three characters as a word in the scripts that have no spaces.
func wordsIn(word string) int {
	unspaced := 0
	for _, r := range word {
		if unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
			unspaced++
		}
	}
	switch {
	case unspaced > 0:
		return unspaced / 3
	case strings.ContainsFunc(word, unicode.IsNumber):
		return 0
	}
	return 1
}

// storyOf is the key of a title that any feed has announced.
func storyOf(webhookID int64, title string) Link {
	return Link{webhookID, xxhash.Sum64String("story " + title)}
}

// titleInFeed is the key of a title that one feed has used.
func titleInFeed(webhookID, feedID int64, title string) Link {
	return Link{webhookID, xxhash.Sum64String("used " + strconv.FormatInt(feedID, 16) + " " + title)}
}

// recurs reports whether e's feed has had another entry with the title.
func recurs(webhookID int64, e *model.Event, title string, announced func(Link) Announcement) bool {
	used := announced(titleInFeed(webhookID, e.FeedID, title))
	return used.Event != e.Number && e.CreatedAt.Before(used.Until)
}

// sameStory returns the event of another feed that announced the title of the new entry e, or zero.
func sameStory(webhookID int64, e *model.Event, announced func(Link) Announcement) int64 {
	title := headline(e)
	if title == "" {
		return 0
	}
	last := announced(storyOf(webhookID, title))
	if recurs(webhookID, e, title, announced) || last.Shared || !last.Covers(e) {
		return 0
	}
	return last.Event
}

// noteTitle notes the title of a new entry, which is announced as a unless it is held back.
func (all announcements) noteTitle(webhookID int64, e *model.Event, a Announcement, heldBack bool) {
	title := headline(e)
	if title == "" {
		return
	}
	if !heldBack {
		a.Shared = recurs(webhookID, e, title, all.get)
		all.changed[storyOf(webhookID, title)] = a
	}
	until := e.CreatedAt.Add(max(titleMemory, a.Until.Sub(e.CreatedAt)))
	all.changed[titleInFeed(webhookID, e.FeedID, title)] = Announcement{Event: e.Number, Until: until}
}
