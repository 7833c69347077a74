package console

import (
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// findLimitedUser returns the user in the path, unless that is admin, who has no quota.
func (r *request) findLimitedUser() (wire.User, error) {
	u, err := r.admin.User(r.caller, r.PathValue("user"))
	if err == nil && u.Quota == nil {
		return u, &wire.Error{Code: wire.CodeNotFound, Message: "admin has no quota"}
	}
	return u, err
}

func (r *request) editQuota() error {
	u, err := r.findLimitedUser()
	if err != nil {
		return err
	}
	own := u.OwnQuota
	limit := func(n int) []string { return unlessDefault(n, 0, strconv.Itoa(n)) }
	r.form.Values = url.Values{
		"maxFeeds": limit(own.MaxFeeds), "maxWebhooks": limit(own.MaxWebhooks), "requestsPerMinute": limit(own.RequestsPerMinute),
		"minSchedule": unlessDefault(own.MinSchedule, 0, own.MinSchedule.String()),
	}
	return r.show("quota", u)
}

func (r *request) updateQuota() error {
	u, err := r.findLimitedUser()
	if err != nil {
		return err
	}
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
	err = r.form.err()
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
