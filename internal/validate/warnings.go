package validate

import (
	"regexp"
	"time"

	"github.com/feedlatch/feedlatch/store"
)

// longestDedupe is for how long the store remembers a link or a title. More is
// no error, since a release took it.
const longestDedupe = 365 * 24 * time.Hour

var (
	namesOneEntry = regexp.MustCompile(`\.(Title|URL|GUID|ContentHTML)\b`)
	listsEntries  = regexp.MustCompile(`\.(Items|Summary)\b`)
)

// WebhookWarnings returns the settings of w that are valid, but do not do what
// they seem to. Each message reads on after "Its".
func WebhookWarnings(w store.Webhook) (found []Problem) {
	if len(w.DedupeBy) > 0 && w.Dedupe == 0 {
		found = append(found, Problem{"dedupe_by", "titles are compared only when dedupe is set too, such as to 7d", true})
	}
	if w.Dedupe > longestDedupe {
		found = append(found, Problem{"dedupe", "links and titles are remembered for 365d at most, so write that for dedupe", true})
	}
	gathers := w.Digest != "" || w.Limit != "" || len(w.Hours) > 0
	if gathers && namesOneEntry.MatchString(w.Template) && !listsEntries.MatchString(w.Template) {
		found = append(found, Problem{"template",
			"entries may go together, and then the template names none of them; list them with {{.Summary}} or {{range .Items}}", true})
	}
	return found
}
