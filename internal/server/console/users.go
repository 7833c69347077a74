package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
)

type keysPage struct {
	Owner admin.Caller
	Path  string
	Keys  []wire.Key
}

// findKeys returns the caller's keys or, for admin, those of the user in the path.
func findKeys(r *request) (keysPage, error) {
	owner, err := r.admin.ActAs(r.caller, r.PathValue("user"))
	if err != nil {
		return keysPage{}, err
	}
	list, err := r.admin.Keys(owner)
	if owner == r.caller {
		return keysPage{owner, "keys", list.Data}, err
	}
	return keysPage{owner, keysPath(owner.UserID), list.Data}, err
}

func keysPath(userID int64) string { return fmt.Sprintf("users/%d/keys", userID) }

func (r *request) keys(page keysPage) error {
	return r.show("keys", page)
}

func (r *request) addKey(page keysPage) error {
	added, err := r.admin.AddKey(page.Owner, wire.KeyInput{Name: r.form.Get("name")})
	if err != nil {
		return r.showForm("keys", page, err)
	}
	return r.finish(page.Path, notice{Text: "This is the new key of " + page.Owner.Name + ".", Secret: added.Secret})
}

func (r *request) revokeKey(page keysPage) error {
	i := slices.IndexFunc(page.Keys, func(k wire.Key) bool { return fmt.Sprint(k.ID) == r.PathValue("key") })
	if i < 0 {
		return r.notFound()
	}
	key := page.Keys[i]
	name := cmp.Or(key.Name, key.Prefix+"…")
	q := question{
		Title:   "Revoke " + name + "?",
		Effects: []string{"Scripts that use this key stop working at once, and browsers that signed in with it are signed out."},
		Button:  "Revoke key", Danger: true, Back: page.Path,
	}
	if key.ID == r.caller.KeyID {
		q.Warning = "You signed in with this key, and will need another to come back."
	}
	return r.ask(q, func() (notice, error) {
		return notice{Text: "Revoked " + name + "."}, r.admin.RevokeKey(page.Owner, fmt.Sprint(key.ID))
	})
}

func (r *request) users() error { return r.showUsers(nil) }

func (r *request) showUsers(addErr error) error {
	list, err := r.admin.Users(r.caller, wire.Page{After: r.form.Get("after"), Limit: pageSize})
	if err != nil {
		return err
	}
	return r.showForm("users", list, addErr)
}

func (r *request) addUser() error {
	u, err := r.admin.AddUser(r.caller, wire.UserInput{Name: r.form.Get("name")})
	if err != nil {
		return r.showUsers(err)
	}
	return r.finish(keysPath(u.ID), notice{Text: "Added " + u.Name + ", who needs a key to sign in."})
}

func (r *request) disableUser() error {
	u, err := r.admin.UpdateUser(r.caller, r.PathValue("user"), wire.UserPatch{Disabled: wire.Set(r.form.on("disabled"))})
	if err != nil {
		return err
	}
	if u.Disabled {
		return r.finish("users", notice{Text: "Disabled " + u.Name + ". Their keys are refused, and nothing of theirs is polled or sent."})
	}
	return r.finish("users", notice{Text: "Enabled " + u.Name + "."})
}

func (r *request) removeUser() error {
	if err := r.caller.RequireAdmin(); err != nil {
		return err
	}
	owner, err := r.admin.ActAs(r.caller, r.PathValue("user"))
	if err != nil {
		return err
	}
	s, err := r.admin.Status(owner)
	if err != nil {
		return err
	}
	return r.askToRemove(question{
		Title: "Remove " + owner.Name + "?",
		Effects: []string{"The user is removed for good, with their keys, " + count(s.Feeds.Total, "feed", "feeds") + " and " +
			count(s.Webhooks.Total, "webhook", "webhooks") + ". To shut them out for a while, disable them instead."},
		Button: "Remove user", Back: "users",
	}, s.Deliveries.Pending, func(force bool) (notice, error) {
		return notice{Text: "Removed " + owner.Name + "."}, r.admin.RemoveUser(r.caller, fmt.Sprint(owner.UserID), force)
	})
}

// findLimitedUser returns the user in the path, unless that is admin, who has no quota.
func findLimitedUser(r *request) (wire.User, error) {
	u, err := r.admin.User(r.caller, r.PathValue("user"))
	if err == nil && u.Quota == nil {
		return u, &wire.Error{Code: wire.CodeNotFound, Message: "admin has no quota"}
	}
	return u, err
}

func (r *request) editQuota(u wire.User) error {
	own := u.OwnQuota
	limit := func(n int) []string { return unlessDefault(n, 0, strconv.Itoa(n)) }
	r.form.Values = url.Values{
		"maxFeeds": limit(own.MaxFeeds), "maxWebhooks": limit(own.MaxWebhooks), "requestsPerMinute": limit(own.RequestsPerMinute),
		"minSchedule": unlessDefault(own.MinSchedule, 0, own.MinSchedule.String()),
	}
	return r.show("quota", u)
}

func (r *request) updateQuota(u wire.User) error {
	limit := func(name string) wire.Optional[*int] {
		if r.form.trimmed(name) == "" {
			return wire.Set[*int](nil)
		}
		return wire.Set(new(r.form.integer(name)))
	}
	quota := wire.QuotaPatch{
		MaxFeeds: limit("maxFeeds"), MaxWebhooks: limit("maxWebhooks"), RequestsPerMinute: limit("requestsPerMinute"),
		MinSchedule: wire.Set(r.form.duration("minSchedule")),
	}
	err := r.form.err()
	if err == nil {
		_, err = r.admin.UpdateUser(r.caller, r.PathValue("user"), wire.UserPatch{Quota: wire.Set(&quota)})
	}
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		refusal.Field = strings.TrimPrefix(refusal.Field, "quota.")
	}
	if err != nil {
		return r.showForm("quota", u, err)
	}
	return r.finish("users", notice{Text: "Saved the quota of " + u.Name + "."})
}

// unlessDefault leaves blank an input whose value is the default.
func unlessDefault[T comparable](value, usual T, text string) []string {
	if value == usual {
		return nil
	}
	return []string{text}
}
