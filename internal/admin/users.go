package admin

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// AddUser adds a user, who has no key yet. Only admin may.
func (a *Admin) AddUser(c Caller, in wire.UserInput) (wire.User, error) {
	if err := c.RequireAdmin(); err != nil {
		return wire.User{}, err
	}
	var k validate.Checker
	name := k.Name(in.Name)
	if name == "" {
		k.Invalid("name", "a user needs a name")
	}
	if err := k.Err(); err != nil {
		return wire.User{}, err
	}
	u, err := a.store.AddUser(name)
	if err != nil {
		return wire.User{}, refusal("user", 0, err)
	}
	return a.viewUser(u)
}

// Users lists users by name: all of them, unless a page is asked for. Only admin may.
func (a *Admin) Users(c Caller, page wire.Page) (list wire.List[wire.User], err error) {
	if err := c.RequireAdmin(); err != nil {
		return list, err
	}
	from, limit, err := readNamePage(page)
	if err != nil {
		return list, err
	}
	users, err := a.store.UsersByName(from, limit+1) // One more tells whether a page follows.
	if err != nil {
		return list, err
	}
	users, list.Next = cutPage(users, limit, func(u model.User) string { return u.Name })
	list.Data = make([]wire.User, len(users))
	for i, u := range users {
		list.Data[i], err = a.viewUser(u)
		if err != nil {
			return list, err
		}
	}
	return list, nil
}

// User returns a user, by name or id, with their quota and usage. Only admin may.
func (a *Admin) User(c Caller, ref string) (wire.User, error) {
	if err := c.RequireAdmin(); err != nil {
		return wire.User{}, err
	}
	u, err := a.findUser(ref)
	if err != nil {
		return wire.User{}, err
	}
	return a.viewUser(u)
}

// UpdateUser sets a user's quota, or disables or enables them. A lower quota
// removes nothing. Disabling ends the user's sign-ins. While it lasts, their keys are
// refused, and nothing of theirs is polled or sent. Only admin may.
func (a *Admin) UpdateUser(c Caller, ref string, patch wire.UserPatch) (wire.User, error) {
	u, err := a.findOtherUser(c, ref)
	if err := cmp.Or(err, checkQuota(patch.Quota.Value)); err != nil {
		return wire.User{}, err
	}
	if patch.Quota.Given {
		err = a.updateQuota(u.ID, patch)
	} else {
		err = checkETag(patch.IfMatch, etag(u.Quota))
	}
	if patch.Disabled.Given && err == nil {
		err = a.store.SetUserDisabled(u.ID, patch.Disabled.Value)
	}
	if err != nil {
		return wire.User{}, err
	}
	return a.User(c, fmt.Sprint(u.ID))
}

// updateQuota compares the ETag in the transaction that saves the quota.
func (a *Admin) updateQuota(userID int64, patch wire.UserPatch) error {
	var changedMeanwhile error
	err := a.store.UpdateQuota(userID, func(q *model.Quota) {
		changedMeanwhile = checkETag(patch.IfMatch, etag(*q))
		if changedMeanwhile == nil {
			*q = patchQuota(*q, patch.Quota.Value)
		}
	})
	return cmp.Or(err, changedMeanwhile)
}

// RemoveUser removes a user with all that they own. Unless force, it refuses
// while any of their deliveries is pending. Only admin may.
func (a *Admin) RemoveUser(c Caller, ref string, force bool) error {
	u, err := a.findOtherUser(c, ref)
	if err != nil {
		return err
	}
	webhooks, err := a.store.CountWebhooks(u.ID)
	if err != nil {
		return err
	}
	if webhooks.Pending > 0 && !force {
		return pendingError("user", u.Name, webhooks.Pending)
	}
	return a.store.RemoveUser(u.ID)
}

func (a *Admin) findOtherUser(c Caller, ref string) (model.User, error) {
	if err := c.RequireAdmin(); err != nil {
		return model.User{}, err
	}
	u, err := a.findUser(ref)
	if u.ID == model.AdminID {
		return u, fail(wire.CodeForbidden, "admin cannot be limited, disabled or removed; revoke its keys instead")
	}
	return u, err
}

func (a *Admin) findUser(ref string) (model.User, error) {
	if id := parseID(ref); id != 0 {
		u, err := a.store.User(id)
		if errors.Is(err, model.ErrNotFound) {
			return u, notFound("user", ref)
		}
		return u, err
	}
	nearest, err := a.store.UsersByName(fold(ref), 1)
	if err != nil {
		return model.User{}, err
	}
	if len(nearest) == 0 || fold(nearest[0].Name) != fold(ref) {
		return model.User{}, notFound("user", ref)
	}
	return nearest[0], nil
}

func (a *Admin) viewUser(u model.User) (wire.User, error) {
	feeds, feedsErr := a.store.CountFeeds(u.ID)
	webhooks, webhooksErr := a.store.CountWebhooks(u.ID)
	keys, keysErr := a.store.CountKeys(u.ID)
	usage, usageErr := a.usageOf(Caller{UserID: u.ID, Quota: u.Quota}, feeds, webhooks)
	v := wire.User{
		ID: u.ID, Name: u.Name, Disabled: u.Disabled, CreatedAt: wire.At(u.CreatedAt),
		Feeds: feeds.Total, Webhooks: usage.Webhooks, Keys: keys, Usage: usage,
		OwnQuota: wire.OwnQuota{
			MaxFeeds: u.Quota.MaxFeeds, MaxWebhooks: u.Quota.MaxWebhooks,
			MinSchedule: wire.Duration(u.Quota.MinSchedule), RequestsPerMinute: u.Quota.RequestsPerMinute,
			MaxStorage: wire.Size(u.Quota.MaxStorage),
		},
		ETag: etag(u.Quota),
	}
	if u.ID != model.AdminID {
		v.Quota = new(a.quota(Caller{UserID: u.ID, Quota: u.Quota}))
	}
	return v, cmp.Or(feedsErr, webhooksErr, keysErr, usageErr)
}

// maxLimit is far above any real quota, and keeps the arithmetic on one exact.
const maxLimit = 1_000_000_000

// quota returns c's limits, which for admin are all zero.
func (a *Admin) quota(c Caller) wire.Quota {
	if c.IsAdmin() {
		return wire.Quota{}
	}
	defaults := a.settings.Load().Quota
	return wire.Quota{
		MaxFeeds:          cmp.Or(c.Quota.MaxFeeds, defaults.MaxFeeds),
		MaxWebhooks:       cmp.Or(c.Quota.MaxWebhooks, defaults.MaxWebhooks),
		MinSchedule:       cmp.Or(wire.Duration(c.Quota.MinSchedule), defaults.MinSchedule),
		RequestsPerMinute: cmp.Or(c.Quota.RequestsPerMinute, defaults.RequestsPerMinute),
		MaxStorage:        cmp.Or(wire.Size(c.Quota.MaxStorage), defaults.MaxStorage),
	}
}

func (a *Admin) usageOf(c Caller, feeds model.FeedCounts, webhooks model.WebhookCounts) (wire.Usage, error) {
	storage, err := a.store.Storage(c.UserID)
	return wire.Usage{
		Feeds: feeds.Total, Webhooks: webhooks.All(), Requests: a.spending.spent(requestsKey(c.UserID)),
		PendingDeliveries: webhooks.Pending, Storage: storage.Bytes,
		StorageFull: !c.IsAdmin() && storage.AllOwed && storage.Bytes > int64(a.quota(c).MaxStorage),
	}, err
}

// checkQuota refuses a zero, which the store would take for the default.
func checkQuota(p *wire.QuotaPatch) error {
	if p == nil {
		return nil
	}
	for _, limit := range []struct {
		field string
		value *int
	}{{"maxFeeds", p.MaxFeeds.Value}, {"maxWebhooks", p.MaxWebhooks.Value}, {"requestsPerMinute", p.RequestsPerMinute.Value}} {
		if n := limit.value; n != nil && (*n < 1 || *n > maxLimit) {
			return failField(wire.CodeInvalid, "quota."+limit.field, "a limit must be from 1 to a billion; to allow nothing, disable the user")
		}
	}
	if d := p.MinSchedule.Value; d != nil && *d <= 0 {
		return failField(wire.CodeInvalid, "quota.minSchedule", "the shortest schedule must be more than zero, such as 5m")
	}
	return nil
}

func patchQuota(q model.Quota, p *wire.QuotaPatch) model.Quota {
	if p == nil {
		return model.Quota{}
	}
	return model.Quota{
		MaxFeeds:          patchLimit(q.MaxFeeds, p.MaxFeeds),
		MaxWebhooks:       patchLimit(q.MaxWebhooks, p.MaxWebhooks),
		MinSchedule:       time.Duration(patchLimit(wire.Duration(q.MinSchedule), p.MinSchedule)),
		RequestsPerMinute: patchLimit(q.RequestsPerMinute, p.RequestsPerMinute),
		MaxStorage:        int64(patchLimit(wire.Size(q.MaxStorage), p.MaxStorage)),
	}
}

func patchLimit[T int | wire.Duration | wire.Size](stored T, patch wire.Optional[*T]) T {
	switch {
	case !patch.Given:
		return stored
	case patch.Value == nil:
		return 0
	}
	return *patch.Value
}
