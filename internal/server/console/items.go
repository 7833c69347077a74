package console

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"

	"github.com/feedlatch/feedlatch/internal/lib/reached"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// This file is the page "Entries", which searches the stored entries of all feeds.

type itemsPage struct {
	Rows   []itemRow
	Next   wire.NullString
	ReadTo wire.Time
	Menu   webhookMenu

	Atom, JSONFeed string // the addresses of the selection as a feed; no links, since the API takes no session
}

// StoppedEarly reports whether the search ended before it had filled the page or read all entries.
func (p itemsPage) StoppedEarly() bool { return p.Next != "" && len(p.Rows) < pageSize }

// An itemRow is a stored entry, or an update of one.
type itemRow struct {
	Title    link
	Arrived  wire.Time
	IsUpdate bool
	Fates    []fateLine

	Feed          string
	FeedPath, Why string // empty if the feed has been removed
}

// IsCondensed reports whether Fates leaves some webhooks unnamed.
func (row itemRow) IsCondensed() bool {
	return slices.ContainsFunc(row.Fates, func(line fateLine) bool { return line.More > 0 })
}

func (r *request) items() error {
	menu, err := r.webhookMenu()
	if err != nil {
		return err
	}
	page := itemsPage{Menu: menu}
	err = r.searchItems(&page)
	return r.showForm("entries", page, err)
}

func (r *request) searchItems(page *itemsPage) error {
	q := wire.ItemQuery{
		Search: r.form.trimmed("search"), Feed: r.form.trimmed("feed"), Tag: r.form.trimmed("tag"),
		Webhook: r.form.trimmed("webhook"), Since: r.inZone(r.form.trimmed("since")), Until: r.untilInZone(r.form.trimmed("until")),
	}
	q.Webhook = cmp.Or(page.Menu.Ref(), q.Webhook) // The feed's title shows the name.
	root := reached.At(r.Request, r.admin.PublicURL())
	page.Atom = withQuery(root+"/v1/items.atom", q.Values())
	page.JSONFeed = withQuery(root+"/v1/items.json", q.Values())

	q.Order = wire.OrderNewest
	q.Deliveries = true
	q.Page = wire.Page{After: r.form.Get("after"), Limit: pageSize}
	found, err := r.admin.Items(r.Context(), r.caller, q)
	if err != nil {
		return err
	}
	page.Next, page.ReadTo = found.Next, found.ReadTo
	page.Rows, err = r.itemRows(found.Data)
	return err
}

func (r *request) itemRows(items []wire.Item) ([]itemRow, error) {
	rows := make([]itemRow, len(items))
	names := map[int64]string{} // as the feeds are called now, or "" for a removed one
	for i, item := range items {
		shown := item.Shown()
		if _, isKnown := names[shown.FeedID]; !isKnown {
			f, err := r.admin.Feed(r.caller, fmt.Sprint(shown.FeedID))
			if err != nil && !hasCode(err, wire.CodeNotFound) {
				return nil, err
			}
			names[shown.FeedID] = f.Name
		}
		rows[i] = itemRow{
			Title: entryLink(shown.Entry.URL, shown.Entry.Title), Arrived: item.CreatedAt, IsUpdate: isUpdate(item.Type),
			Fates: wentTo(item.Deliveries), Feed: cmp.Or(names[shown.FeedID], shown.Feed.Name),
		}
		if names[shown.FeedID] != "" {
			rows[i].FeedPath = feedPath(shown.FeedID)
			rows[i].Why = withQuery(rows[i].FeedPath, url.Values{"search": {cmp.Or(shown.Entry.URL, shown.Entry.Title)}})
		}
	}
	return rows, nil
}

// wentTo gathers an entry's deliveries as its feed's page does.
func wentTo(deliveries []wire.ItemDelivery) []fateLine {
	var atOnce, atEdit wire.Verdict
	for _, d := range deliveries {
		fate := wire.Fate{WebhookID: d.WebhookID, Webhook: d.Webhook, DeliveryID: wire.NullString(d.ID), Status: d.Status, Cancelled: d.Cancelled}
		if d.AtEdit {
			atEdit.Webhooks = append(atEdit.Webhooks, fate)
		} else {
			atOnce.Webhooks = append(atOnce.Webhooks, fate)
		}
	}
	later := condense(atEdit, "", true).Fates
	for i := range later {
		later[i].Reason = "at an edit"
	}
	return append(condense(atOnce, "", true).Fates, later...)
}

func isUpdate(eventType string) bool { return eventType == string(model.ItemUpdated) }

// entryLink is [linkTo] for an entry, which may have no title.
func entryLink(address, title string) link {
	return linkTo(address, cmp.Or(title, address, "Untitled"))
}
