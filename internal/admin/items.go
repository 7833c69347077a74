package admin

import (
	"fmt"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/store/model"
)

// One entry may have a megabyte, so a page ends early once it is large.
const (
	maxItemBytes = 8 << 20
	itemsAtOnce  = 16
)

// Items lists c's item events, oldest first, as the "item" format sends them.
func (a *Admin) Items(c Caller, page wire.Page) (wire.List[wire.Item], error) {
	list := wire.List[wire.Item]{Data: []wire.Item{}}
	limit, err := pageSize(page.Limit)
	if err != nil {
		return list, err
	}
	after := parseID(page.After)
	if after == 0 && page.After != "" && page.After != "0" {
		return list, errCursor()
	}
	for size := 0; len(list.Data) < limit && size < maxItemBytes; {
		events, err := a.store.Events(c.UserID, after, min(limit-len(list.Data), itemsAtOnce))
		if err != nil || len(events) == 0 {
			return list, err
		}
		for _, e := range events {
			request, err := notifier.Render(model.Webhook{UserID: c.UserID, Format: "item"}, model.Job{Events: []model.Event{e}})
			if err != nil {
				return list, err
			}
			after, size = e.Number, size+len(request.Body)
			list.Data, list.Next = append(list.Data, request.Body), wire.NullString(fmt.Sprint(after))
		}
	}
	return list, nil
}
