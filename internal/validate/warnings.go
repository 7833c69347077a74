package validate

import (
	"regexp"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// longestDedupe is for how long the store remembers a link or a title. A longer
// dedupe is only warned of, so that a file that has one still loads.
const longestDedupe = 365 * 24 * time.Hour

var (
	namesOneEntry = regexp.MustCompile(`\.(Title|URL|GUID|ContentHTML)\b`)
	listsEntries  = regexp.MustCompile(`\.(Items|Summary)\b`)

	// Every string is a rule of words, also one that was meant as a version, or is JSON that a shell took the quotes from.
	resemblesObject = regexp.MustCompile(`(?i)^(\{\s*'?(match|version|all|field|feed|tag)'?\s*:|version\s*[:=]\s*(major|minor|patch)$|all\s*[:=]\s*\[)`)

	// Playlists whose ids start with UU hold a channel's uploads, newest first.
	playlistFeed = regexp.MustCompile(`^https?://(?i:(www\.|m\.)?youtube\.com)/feeds/videos\.xml\?(.*&)?playlist_id=([^U]|U[^U])`)
)

// FeedWarnings returns sentences on what a feed at this URL will miss though its polls succeed.
func FeedWarnings(url string) []string {
	if playlistFeed.MatchString(url) {
		return []string{"A YouTube playlist's feed lists only its first 15 videos, so any that are added below them are never announced; " +
			"unless new ones go to the top, follow the channel and filter by title."}
	}
	return []string{}
}

// WebhookWarnings returns the settings of w that are valid, but do not do what
// they seem to. Each message reads on after "Its". Among many webhooks, the status
// finds a warning only if isDoubtful, in the store's rules, allows for it.
func WebhookWarnings(w model.Webhook) (found []Problem) {
	if len(w.DedupeBy) > 0 && w.Dedupe == 0 {
		found = append(found, Problem{"dedupe_by", "titles are compared only when dedupe is set too, such as to 7d", true})
	}
	if w.Dedupe > longestDedupe {
		found = append(found, Problem{"dedupe", "links and titles are remembered for 365d at most, so write that for dedupe", true})
	}
	if w.Fallback && !w.Wants(model.ItemCreated) && !w.Wants(model.ItemUpdated) {
		found = append(found, Problem{"fallback", "fallback applies only to entries, so add item.created to its events", true})
	}
	if w.Gathers() && namesOneEntry.MatchString(w.Template) && !listsEntries.MatchString(w.Template) {
		found = append(found, Problem{"template",
			"entries may go together, and then the template names none of them; list them with {{.Summary}} or {{range .Items}}", true})
	}
	eachRule(w, func(path string, r model.Rule) {
		// With a space after the colon, they may well be the words that are meant.
		if r.Field == "" && wire.StartsWithScope(r.Match) && !strings.Contains(r.Match, ": ") {
			found = append(found, Problem{path, "rule " + Quote(r.Match) + " looks for those very words, prefix and all; " +
				"give the rule again as a string, or set its field, feed or tag apart from its match", true})
		}
		if r.Field == "" && resemblesObject.MatchString(r.Match) {
			found = append(found, Problem{path, "rule " + Quote(r.Match) + " looks for those very words; " +
				`for another kind of rule, write an object with its quotes, such as {"version": "minor"} or {"all": ["one", "two"]}`, true})
		}
	})
	return found
}

// eachRule calls visit with each of w's rules and members, and its path, such as "include[2].all[0]".
func eachRule(w model.Webhook, visit func(path string, r model.Rule)) {
	withMembers := func(path string, r model.Rule) {
		visit(path, r)
		for i, member := range r.All {
			visit(index(path+".all", i), member)
		}
	}
	for i, r := range w.Include {
		withMembers(index("include", i), r)
	}
	for i, r := range w.Exclude {
		withMembers(index("exclude", i), r)
	}
	for i, m := range w.Mentions {
		withMembers(index("mentions", i), m.Rule)
	}
}
