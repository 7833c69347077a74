package format

import "github.com/feedlatch/feedlatch/store/model"

// MaxSize bounds the [Size] of a batch or digest, and so the memory that sending it takes.
const MaxSize = 4 << 20

// Size returns about how many bytes of the feeds' own text a message of events can hold.
func Size(events []model.Event) (size int) {
	for i := range events {
		e := &events[i].Entry
		size += len(e.Title) + len(e.Summary) + len(e.ContentHTML) + len(e.URL) + len(e.GUID)
		for _, category := range e.Categories {
			size += len(category)
		}
		for _, m := range e.Media {
			size += len(m.URL)
		}
	}
	return size
}
