package format

import "github.com/feedlatch/feedlatch/store/model"

// isForPeople reports whether the format words a message, rather than passing on an entry's fields.
func (f *Format) isForPeople() bool { return f.markup != nil || f == &mailFormat }

func (p *problems) checkContent(f *Format, w model.Webhook) {
	if w.Content != "" && !f.isForPeople() {
		p.addf("content", "format %s always gets the whole entry, so leave content at summary; full and none are for %s",
			f.name, namesWith((*Format).isForPeople))
	}
}
