package admin

import (
	"cmp"
	"errors"
	"fmt"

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
	p, err := readNamePage(page)
	if err != nil {
		return list, err
	}
	users, err := a.store.UsersByName(p.from, p.readLimit())
	if err != nil {
		return list, err
	}
	users, list.Next = cutPage(users, p, func(u model.User) string { return u.Name })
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
// removes nothing. While disabled, the user's keys are refused, and nothing of
// theirs is polled or sent. Only admin may.
func (a *Admin) UpdateUser(c Caller, ref string, patch wire.UserPatch) (wire.User, error) {
	u, err := a.findOtherUser(c, ref)
	if err := cmp.Or(err, checkQuota(patch.Quota.Value)); err != nil {
		return wire.User{}, err
	}
	if patch.Quota.Given {
		err = a.store.UpdateQuota(u.ID, func(q *model.Quota) { *q = patchQuota(*q, patch.Quota.Value) })
	}
	if patch.Disabled.Given && err == nil {
		err = a.store.SetUserDisabled(u.ID, patch.Disabled.Value)
	}
	if err != nil {
		return wire.User{}, err
	}
	return a.User(c, fmt.Sprint(u.ID))
}

// RemoveUser removes a user with all that they own. Unless force, it refuses
// while any of their deliveries is pending. Only admin may.
func (a *Admin) RemoveUser(c Caller, ref string, force bool) error {
	u, err := a.findOtherUser(c, ref)
	if err != nil {
		return err
	}
	webhooks, err := a.store.Webhooks(u.ID)
	if err != nil {
		return err
	}
	if pending := countDeliveries(webhooks).Pending; pending > 0 && !force {
		return pendingError("user", u.Name, pending)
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
	webhooks, webhooksErr := a.store.Webhooks(u.ID)
	keys, keysErr := a.store.Keys(u.ID)
	v := wire.User{
		ID: u.ID, Name: u.Name, Disabled: u.Disabled, CreatedAt: wire.At(u.CreatedAt),
		Feeds: feeds.Total, Webhooks: len(webhooks), Keys: len(keys), Usage: a.usage(u.ID, feeds, webhooks),
		OwnQuota: wire.OwnQuota{
			MaxFeeds: u.Quota.MaxFeeds, MaxWebhooks: u.Quota.MaxWebhooks,
			MinSchedule: wire.Duration(u.Quota.MinSchedule), RequestsPerMinute: u.Quota.RequestsPerMinute,
		},
	}
	if u.ID != model.AdminID {
		v.Quota = new(a.quota(Caller{UserID: u.ID, Quota: u.Quota}))
	}
	return v, cmp.Or(feedsErr, webhooksErr, keysErr)
}
