package admin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/notifier/history"
	"github.com/feedlatch/feedlatch/store/model"
)

// Items lists c's stored item events, as the "item" format sends them. It does
// bounded work, so a page may be short, or empty, and still have a next.
func (a *Admin) Items(ctx context.Context, c Caller, q wire.ItemQuery) (wire.Items, error) {
	query, err := a.itemQuery(c, q)
	if err != nil {
		return wire.Items{}, err
	}
	page, err := a.searchHistory(ctx, c, query)
	if err != nil {
		return wire.Items{}, err
	}
	items := wire.Items{List: wire.List[wire.Item]{Data: make([]wire.Item, len(page.Events))}, ReadTo: wire.At(page.ReadTo)}
	if page.Cursor != 0 && (!query.Newest || !page.AtEnd) {
		items.Next = wire.NullString(fmt.Sprint(page.Cursor))
	}
	if query.Cursor != 0 && !query.Newest {
		storage, err := a.store.Storage(c.UserID) // after the search, so that it covers what was deleted during that
		if err != nil {
			return wire.Items{}, err
		}
		items.Gap = storage.DeletedThrough > query.Cursor
	}
	for i := range page.Events {
		request, err := notifier.Render(model.Webhook{UserID: c.UserID, Format: "item"}, model.Job{Events: page.Events[i : i+1]})
		if err == nil {
			err = json.Unmarshal(request.Body, &items.Data[i])
		}
		if err != nil {
			return wire.Items{}, err
		}
	}
	if q.Deliveries {
		err = a.addDeliveries(items.Data, page.Events)
	}
	return items, err
}

// searchHistory returns a page once c's request has the memory to make a reply of it.
func (a *Admin) searchHistory(ctx context.Context, c Caller, query history.Query) (history.Page, error) {
	if err := c.Need(historyMemory); err != nil {
		return history.Page{}, err
	}
	page, err := history.Search(ctx, a.store, query)
	if err != nil {
		return page, err
	}
	return page, c.Need(replyMemory(page.Events))
}

// replyMemory returns about how many bytes it takes to make a reply with these events.
func replyMemory(events []model.Event) (bytes int) {
	const copies, perEvent = 5, 1000
	for i := range events {
		bytes += copies * (perEvent + len(events[i].Entry.ContentHTML))
	}
	return bytes
}

func (a *Admin) itemQuery(c Caller, q wire.ItemQuery) (query history.Query, err error) {
	query = history.Query{UserID: c.UserID, Tag: strings.TrimSpace(q.Tag), Cursor: parseID(q.After), Newest: fold(q.Order) == wire.OrderNewest}
	if !slices.Contains([]string{"", wire.OrderOldest, wire.OrderNewest}, fold(q.Order)) {
		return query, failField(wire.CodeInvalid, "order", "the order %s is unknown; choose newest or oldest", quote(q.Order))
	}
	if strings.Contains(query.Tag, ",") {
		return query, failField(wire.CodeInvalid, "tag", "give one tag; for several, give their feeds a common one, or select by a webhook that follows them")
	}
	if query.Cursor == 0 && q.After != "" && q.After != "0" || query.Cursor == math.MaxInt64 {
		return query, errCursor()
	}
	if strings.TrimSpace(q.Search) != "" {
		rule, err := a.checker(c).Search(q.Search, a.feedFinder(c, model.Webhook{}))
		if err != nil {
			return query, err
		}
		query.Rule = &rule
	}
	if q.Webhook != "" {
		w, err := a.findWebhook(c, q.Webhook)
		if err != nil {
			return query, inField("webhook", err)
		}
		w.RetiredAt = time.Time{} // Its settings can still be asked about.
		query.Webhook = &w.Webhook
	}
	var errs [4]error
	query.FeedID, query.FeedIsGone, errs[0] = a.feedOfItems(c, q.Feed)
	query.Since, errs[1] = parseTime("since", q.Since)
	query.Until, errs[2] = parseUntil(q.Until)
	query.Limit, errs[3] = pageSize(q.Limit)
	if err := cmp.Or(errs[:]...); err != nil {
		return query, err
	}
	if !query.Until.IsZero() && query.Until.Before(query.Since) {
		return query, failField(wire.CodeInvalid, "until", "until is before since; a duration counts back from now, so since is the longer one")
	}
	return query, nil
}

// feedOfItems is feedFilter, and says whether c has no feed with that id now.
func (a *Admin) feedOfItems(c Caller, ref string) (id int64, isGone bool, err error) {
	if id, err = a.feedFilter(c, ref); err != nil || id == 0 {
		return 0, false, err
	}
	f, err := a.store.Feed(id)
	if errors.Is(err, model.ErrNotFound) {
		return id, true, nil
	}
	return id, f.UserID != c.UserID, err
}

// addDeliveries says where the item of each event went.
func (a *Admin) addDeliveries(items []wire.Item, events []model.Event) error {
	isUpdate := func(e model.Event) bool { return e.Type == model.ItemUpdated }
	later, err := a.laterVersions(slices.DeleteFunc(slices.Clone(events), isUpdate), followedEdits)
	if err != nil {
		return err
	}
	var numbers []int64
	for _, e := range events {
		numbers = append(numbers, e.Number)
		numbers = append(numbers, each(later[e.Number], func(edit model.Event) int64 { return edit.Number })...)
	}
	deliveries, err := a.store.DeliveriesOf(numbers)
	if err != nil {
		return err
	}
	var ids []model.DeliveryID
	for _, ofEvent := range deliveries {
		ids = append(ids, each(ofEvent, func(d model.Delivery) model.DeliveryID { return d.ID })...)
	}
	webhooks, err := a.webhooksOf(ids)
	for i, e := range events {
		went := deliveries[e.Number]
		for _, edit := range later[e.Number] {
			wentAsUpdate := func(d model.Delivery) bool { return !slices.Contains(d.FirstMatches, edit.Number) }
			went = slices.Concat(went, slices.DeleteFunc(slices.Clone(deliveries[edit.Number]), wentAsUpdate))
		}
		items[i].Deliveries = []wire.ItemDelivery{}
		for place, d := range went {
			if w, exists := webhooks[d.ID.Webhook]; exists {
				items[i].Deliveries = append(items[i].Deliveries, wire.ItemDelivery{
					ID: d.ID.String(), WebhookID: d.ID.Webhook, Webhook: w.Name, Status: string(d.Status), Cancelled: d.Reason == model.ReasonCancelled,
					AtEdit: place >= len(deliveries[e.Number]),
				})
			}
		}
		slices.SortStableFunc(items[i].Deliveries, func(x, y wire.ItemDelivery) int { return strings.Compare(x.Webhook, y.Webhook) })
	}
	return err
}

// followedEdits bounds how many of an entry's last edits are searched for first matches.
const followedEdits = 50
