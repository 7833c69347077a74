package admin

import (
	"cmp"
	"slices"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store"
)

// AddUser adds a user, who has no key yet. Only admin may.
func (a *Admin) AddUser(c Caller, in wire.UserInput) (wire.User, error) {
	if err := c.RequireAdmin(); err != nil {
		return wire.User{}, err
	}
	var k checker
	name := k.name(in.Name)
	if name == "" {
		k.invalid("name", "a user needs a name")
	}
	if err := k.err(); err != nil {
		return wire.User{}, err
	}
	u, err := a.store.AddUser(name)
	if err != nil {
		return wire.User{}, refusal("user", 0, err)
	}
	return a.viewUser(u)
}

// Users lists all users by name. Only admin may.
func (a *Admin) Users(c Caller) (list wire.List[wire.User], err error) {
	if err := c.RequireAdmin(); err != nil {
		return list, err
	}
	users, err := a.store.Users()
	if err != nil {
		return list, err
	}
	slices.SortFunc(users, func(a, b store.User) int { return compareNames(a.Name, b.Name) })
	list.Data = make([]wire.User, len(users))
	for i, u := range users {
		if list.Data[i], err = a.viewUser(u); err != nil {
			return list, err
		}
	}
	return list, nil
}

// UpdateUser disables or enables a user. While disabled, the user's keys are
// refused, and nothing of theirs is polled or sent. Only admin may.
func (a *Admin) UpdateUser(c Caller, ref string, patch wire.UserPatch) (wire.User, error) {
	u, err := a.findOtherUser(c, ref)
	if err != nil {
		return wire.User{}, err
	}
	patch.Disabled.Apply(&u.Disabled)
	if err := a.store.SetUserDisabled(u.ID, u.Disabled); err != nil {
		return wire.User{}, err
	}
	return a.viewUser(u)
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

func (a *Admin) findOtherUser(c Caller, ref string) (store.User, error) {
	if err := c.RequireAdmin(); err != nil {
		return store.User{}, err
	}
	u, err := a.findUser(ref)
	if u.ID == store.AdminID {
		return u, fail(wire.CodeForbidden, "admin cannot be disabled or removed; revoke its keys instead")
	}
	return u, err
}

func (a *Admin) findUser(ref string) (store.User, error) {
	users, err := a.store.Users()
	if err != nil {
		return store.User{}, err
	}
	i := slices.IndexFunc(users, func(u store.User) bool { return refersTo(ref, u.ID, u.Name) })
	if i < 0 {
		return store.User{}, notFound("user", ref)
	}
	return users[i], nil
}

func (a *Admin) viewUser(u store.User) (wire.User, error) {
	feeds, feedsErr := a.store.CountFeeds(u.ID)
	webhooks, webhooksErr := a.store.Webhooks(u.ID)
	keys, keysErr := a.store.Keys(u.ID)
	return wire.User{
		ID: u.ID, Name: u.Name, Disabled: u.Disabled, CreatedAt: wire.At(u.CreatedAt),
		Feeds: feeds.Total, Webhooks: len(webhooks), Keys: len(keys),
	}, cmp.Or(feedsErr, webhooksErr, keysErr)
}
