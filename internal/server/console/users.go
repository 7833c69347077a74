package console

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

func (r *request) users() error { return r.showUsers(nil) }

func (r *request) showUsers(addErr error) error {
	list, err := r.admin.Users(r.caller, wire.Page{After: r.URL.Query().Get("after"), Limit: pageSize})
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
	return r.finish(keysPath(u.ID), notice{Text: "Added " + u.Name + ", who needs a key to sign in.", made: u})
}

func (r *request) disableUser() error {
	patch := wire.UserPatch{Disabled: wire.Set(r.form.on("disabled"))}
	r.audit.Given(patch)
	u, err := r.admin.UpdateUser(r.caller, r.PathValue("user"), patch)
	if err != nil {
		return err
	}
	if u.Disabled {
		return r.finish("users", notice{Text: "Disabled " + u.Name + ". They are signed out, their keys are refused, and nothing of theirs is polled or sent."})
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
	return r.askToRemove(owner.Name, question{
		Effects: []string{"The user is removed for good, with their keys, " + count(s.Feeds.Total, "feed", "feeds") + " and " +
			count(s.Webhooks.Total, "webhook", "webhooks") + ". To shut them out for a while, disable them instead."},
		Button: "Remove user", Back: "users",
	}, scope{owner, 0, model.Pending, s.Deliveries.Pending}, func(force bool) error {
		return r.admin.RemoveUser(r.caller, fmt.Sprint(owner.UserID), force)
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
	r.form.Values = quotaValues(u)
	return r.show("quota", u)
}

func quotaValues(u wire.User) url.Values {
	own := u.OwnQuota
	limit := func(n int) []string { return unlessDefault(n, 0, strconv.Itoa(n)) }
	return url.Values{
		"maxFeeds": limit(own.MaxFeeds), "maxWebhooks": limit(own.MaxWebhooks), "requestsPerMinute": limit(own.RequestsPerMinute),
		"minSchedule": unlessDefault(own.MinSchedule, 0, own.MinSchedule.String()),
		"maxStorage":  unlessDefault(own.MaxStorage, 0, own.MaxStorage.String()),
		"etag":        {u.ETag},
	}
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
		MinSchedule: wire.Set(r.form.duration("minSchedule")), MaxStorage: wire.Set(r.form.size("maxStorage")),
	}
	patch := wire.UserPatch{Quota: wire.Set(&quota), IfMatch: r.form.Get("etag")}
	r.audit.Given(patch)
	err := r.form.err()
	if err == nil {
		_, err = r.admin.UpdateUser(r.caller, r.PathValue("user"), patch)
	}
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		refusal.Field = strings.TrimPrefix(refusal.Field, "quota.")
	}
	if err != nil {
		return r.showEditError("quota", u, quotaValues(u), err)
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
