package console

import (
	"fmt"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// menuSize is the most webhooks that a menu lists. A user who has more types a name.
const menuSize = 50

// A webhookMenu is the input "webhook" of a filter.
type webhookMenu struct {
	Options []wire.Webhook
	TooMany bool         // for Options to have them all
	Chosen  wire.Webhook // zero if the form names none that exists
}

// webhookMenu also sets the form's webhook to its id, however it was named.
func (r *request) webhookMenu() (webhookMenu, error) {
	list, err := r.admin.Webhooks(r.caller, wire.Page{Limit: menuSize})
	menu := webhookMenu{Options: list.Data, TooMany: list.Next != ""}
	if w, err := r.admin.Webhook(r.caller, r.form.trimmed("webhook")); err == nil {
		menu.Chosen = w
		r.form.Set("webhook", fmt.Sprint(w.ID))
	}
	return menu, err
}

// Ref returns the chosen webhook's name, or its id if it is retired, since another may have taken the name.
func (m webhookMenu) Ref() string {
	if m.Chosen.Health == wire.HealthRetired {
		return fmt.Sprint(m.Chosen.ID)
	}
	return m.Chosen.Name
}

// A menuField is what the template "webhookMenu" is given.
type menuField struct {
	webhookMenu
	Field field
}

// In returns the menu as a field of a form. blank says what choosing no webhook means.
func (m webhookMenu) In(f form, blank string) menuField {
	return menuField{m, f.Field("webhook", "", blank, "")}
}
