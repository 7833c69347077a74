package poller

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/store/model"
)

// describeUpdates adds to each of a poll's updates what it changed. A feed's
// memory holds only hashes, so the earlier text is that of the entry's last
// event, which the feed's verdicts lead to.
func (p *Poller) describeUpdates(feedID int64, poll *model.Poll) error {
	isUpdate := func(v model.Verdict) bool { return v.Kind == model.VerdictUpdated && v.Event > 0 }
	if !slices.ContainsFunc(poll.Verdicts, isUpdate) {
		return nil
	}
	earlier, err := p.store.Verdicts(feedID)
	if err != nil {
		return err
	}
	for _, v := range poll.Verdicts {
		if !isUpdate(v) {
			continue
		}
		previous, err := p.store.Event(previousEvent(v, earlier))
		if errors.Is(err, model.ErrNotFound) {
			continue
		}
		if err != nil {
			return err
		}
		update := &poll.Events[v.Event-1]
		update.Previous, update.ChangedText = previous.Number, addedText(previous.Entry, update.Entry)
	}
	return nil
}

// sameEntry lists the ways to tell that two verdicts are on one entry, the best first.
var sameEntry = []func(a, b *model.Verdict) bool{
	func(a, b *model.Verdict) bool {
		return a.GUID == b.GUID && a.URL == b.URL && (a.GUID != "" || a.URL != "")
	},
	func(a, b *model.Verdict) bool { return a.GUID == b.GUID && a.URL == b.URL && a.Title == b.Title },
	func(a, b *model.Verdict) bool { return a.GUID == b.GUID && a.GUID != "" },
	func(a, b *model.Verdict) bool { return a.URL == b.URL && a.URL != "" && a.Title == b.Title },
}

// previousEvent returns the number of the last event of the entry that update is a
// verdict on, given the feed's earlier verdicts. It returns zero if there is
// none, and also when in doubt, since a wrong answer would have an edit
// overwrite the message of another post.
func previousEvent(update model.Verdict, earlier []model.Verdict) int64 {
	for _, same := range sameEntry {
		var last int64
		entries := 0
		for i := range earlier {
			v := &earlier[i]
			if !same(&update, v) {
				continue
			}
			last = max(last, v.Event)
			if v.Kind == model.VerdictNew || v.Kind == model.VerdictBaseline || v.Kind == model.VerdictOld {
				entries++ // each is the first verdict on an entry
			}
		}
		if last != 0 && entries <= 1 {
			return last
		}
	}
	return 0
}

const (
	maxAddedText = 2000 // characters

	// A changed sentence with more than longLeadIn unchanged words at its start keeps only leadIn of them.
	longLeadIn = 20
	leadIn     = 6
)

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
