package change

import "github.com/feedlatch/feedlatch/store/model"

// sameEntry lists the ways to tell that two verdicts are on one entry, the best first.
var sameEntry = []func(a, b *model.Verdict) bool{
	func(a, b *model.Verdict) bool {
		return a.GUID == b.GUID && a.URL == b.URL && (a.GUID != "" || a.URL != "")
	},
	func(a, b *model.Verdict) bool { return a.GUID == b.GUID && a.URL == b.URL && a.Title == b.Title },
	func(a, b *model.Verdict) bool { return a.GUID == b.GUID && a.GUID != "" },
	func(a, b *model.Verdict) bool { return a.URL == b.URL && a.URL != "" && a.Title == b.Title },
}

// Previous returns the number of the last event of the entry that update is a
// verdict on, given the feed's earlier verdicts. It returns zero if there is
// none, and also when in doubt, since a wrong answer would have an edit
// overwrite the message of another post.
func Previous(update model.Verdict, earlier []model.Verdict) int64 {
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
