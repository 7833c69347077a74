package poller

import (
	"cmp"
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	maxAddedText = 2000 // characters

	// A changed sentence with more than longLeadIn unchanged words at its start keeps only leadIn of them.
	longLeadIn = 20
	leadIn     = 6
)

// changedText says what an edit changed: the sentences that it added, or else the new
// title. If it only removed text, or the earlier event is not known, that is the whole text.
func changedText(earlier model.Event, after model.Entry) string {
	before := earlier.Entry
	if earlier.HasArticle { // Of what the feed itself said, only the summary is left.
		before.ContentHTML = "<p>" + html.EscapeString(before.Summary) + "</p>" + before.ContentHTML
	}
	if added := addedText(before, after); added != "" {
		return added
	}
	if before.Title != after.Title && after.Title != "" {
		return after.Title
	}
	return cmp.Or(addedText(model.Entry{}, after), after.Summary, after.Title, after.URL, after.GUID)
}

// addedText returns the sentences of after that before lacks, in order and on one line.
func addedText(before, after model.Entry) string {
	if before.Truncated || after.Truncated {
		before.ContentHTML, after.ContentHTML = "", "" // only the summaries can be compared
	}
	old := sentences(before)
	unmatched := map[string]int{}
	for _, sentence := range old {
		unmatched[sentence]++
	}
	var added []string
	for _, sentence := range sentences(after) {
		if unmatched[sentence] > 0 {
			unmatched[sentence]--
		} else {
			added = append(added, sentence)
		}
	}
	// What is shown may be cut short, so the change must come early in it.
	firstRemoved := slices.IndexFunc(old, func(sentence string) bool { return unmatched[sentence] > 0 })
	if len(added) > 0 && firstRemoved >= 0 {
		added[0] = withoutLongLeadIn(old[firstRemoved], added[0])
	}
	return text.Cut(strings.Join(added, " "), maxAddedText)
}

var (
	blockEdge   = regexp.MustCompile(`(?i)</?(p|div|li|br|hr|tr|h[1-6]|dt|dd|pre|blockquote)\b[^>]*>`)
	sentenceEnd = regexp.MustCompile(`[.!?…]+["”’)]* |[。！？]+`)
)

func sentences(e model.Entry) []string {
	blocks := []string{e.Summary}
	if e.ContentHTML != "" {
		blocks = blockEdge.Split(e.ContentHTML, -1)
		for i, block := range blocks {
			blocks[i] = text.Visible(block)
		}
	}
	var all []string
	for _, block := range blocks {
		for sentence := range strings.Lines(sentenceEnd.ReplaceAllString(text.Line(block), "$0\n")) {
			all = append(all, strings.TrimSpace(sentence))
		}
	}
	return all
}

func withoutLongLeadIn(before, after string) string {
	old, words := strings.Fields(before), strings.Fields(after)
	same := 0
	for same < min(len(old), len(words)) && old[same] == words[same] {
		same++
	}
	if same <= longLeadIn {
		return after
	}
	return "… " + strings.Join(words[same-leadIn:], " ")
}
