package console

import (
	"cmp"
	"fmt"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/lib/reached"
	"github.com/feedlatch/feedlatch/internal/wire"
)

type keysPage struct {
	Owner admin.Caller
	Path  string
	wire.List[wire.Key]
}

// findKeys returns a page of the caller's keys or, for admin, of those of the user in the path.
func findKeys(r *request) (keysPage, error) {
	owner, err := r.admin.ActAs(r.caller, r.PathValue("owner"))
	if err != nil {
		return keysPage{}, err
	}
	list, err := r.admin.Keys(owner, wire.Page{After: r.form.Get("after"), Limit: pageSize})
	if owner.UserID == r.caller.UserID {
		return keysPage{owner, "keys", list}, err
	}
	return keysPage{owner, keysPath(owner.UserID), list}, err
}

func keysPath(userID int64) string { return fmt.Sprintf("users/%d/keys", userID) }

func (r *request) keys(page keysPage) error {
	return r.show("keys", page)
}

func (r *request) addKey(page keysPage) error {
	in := wire.KeyInput{Name: r.form.Get("name"), Scope: wire.Scope(r.form.Get("scope")), ExpiresIn: r.form.duration("expiresIn")}
	if err := r.form.err(); err != nil {
		return r.showForm("keys", page, err)
	}
	added, err := r.admin.AddKey(page.Owner, in)
	if err != nil {
		return r.showForm("keys", page, err)
	}
	return r.finish(page.Path, notice{Text: "This is the new key of " + page.Owner.Name + ".", Secret: added.Secret, made: added})
}

func (r *request) addSignInLink(page keysPage) error {
	link, err := r.admin.AddSignInLink(page.Owner, reached.At(r.Request, ""))
	if err != nil {
		return err
	}
	return r.finish(page.Path, notice{Text: "This link signs in as " + link.User + ", once, within 15 minutes.", Secret: link.URL})
}

func (r *request) revokeKey(page keysPage) error {
	planned, err := r.admin.PlanRevocation(page.Owner, r.PathValue("key"))
	if err != nil {
		return err
	}
	key := planned.Key
	name := cmp.Or(key.Name, key.Prefix+"…")
	q := question{
		Title:   "Revoke " + name + "?",
		Effects: []string{"Scripts that use this key stop working at once, and so do the sign-ins and links that were made with it."},
		Button:  "Revoke key", Danger: true, Back: page.Path,
	}
	if planned.Warning != "" {
		q.Effects = append(q.Effects, planned.Warning)
	}
	if key.ID == r.caller.KeyID {
		q.Warning = "You signed in with this key, and will need another to come back."
	}
	return r.ask(q, func() (notice, error) {
		revoked, err := r.admin.RevokeKey(page.Owner, fmt.Sprint(key.ID))
		if revoked.Warning != "" {
			return notice{Tone: warn, Text: "Revoked " + name + ". " + revoked.Warning}, err
		}
		return notice{Text: "Revoked " + name + "."}, err
	})
}
