package console

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/lib/advice"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// A messagePreview is what the webhook form shows of the message.
type messagePreview struct {
	Message string `json:"message"` // Body, made readable
	Body    string `json:"body"`
	Caption string `json:"caption"`
	Wrong   bool   `json:"wrong"` // the caption is about one of the form's inputs
}

// previewMessage answers the script, which sends the webhook form as it is so far.
func (r *request) previewMessage() error {
	preview, err := r.messagePreview(r.form.Get("webhook"), r.form.on("fresh"))
	if err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(r.w).Encode(preview)
}

// showMessage answers the button that stands in for the script. As with a trial, the form comes back as it was sent.
func (r *request) showMessage(page webhookForm) (err error) {
	if page.Message, err = r.messagePreview(page.Ref(), true); err != nil {
		return err
	}
	return r.show("webhook_form", page)
}

// messagePreview makes a refusal the caption.
func (r *request) messagePreview(ref string, fresh bool) (messagePreview, error) {
	made, err := r.makeMessage(ref, fresh)
	if problem, refused := errors.AsType[*wire.Error](err); refused {
		return messagePreview{Caption: sentence(advice.ForConsole(problem.Message)), Wrong: problem.Field != ""}, nil
	}
	return messagePreview{Message: readableBody(made.Request.Body), Body: made.Request.Body, Caption: caption(made)}, err
}

func (r *request) makeMessage(ref string, fresh bool) (admin.MessagePreview, error) {
	var old *wire.Webhook
	if ref != "" {
		found, err := r.admin.Webhook(r.caller, ref)
		if err != nil {
			return admin.MessagePreview{}, err
		}
		old = &found
	}
	p, _ := r.form.webhookEdit(old) // An input that is still being typed may not be of its type yet.
	return r.admin.PreviewMessage(r.Context(), r.caller, ref, p, fresh)
}

// caption says whether a message would be sent, and how.
func caption(m admin.MessagePreview) string {
	entry := "“" + m.Entry + "”, the newest entry of " + m.Feed + "."
	text := "As it would be sent for " + entry
	switch {
	case m.Withheld != "":
		text = "Nothing would be sent for " + entry + " " + sentence(m.Withheld) + " This only shows how an entry that passes would look."
	case m.Untried != "":
		text = "As it would look for " + entry + " Whether it would be sent is not known until this is mended: " + sentence(advice.ForConsole(m.Untried))
	}
	for _, warning := range m.Warnings {
		text += " " + warning
	}
	switch {
	case m.Digest:
		text += " Entries go together as a digest, shown here with this one alone."
	case m.MayWait:
		text += " Entries that wait for its limit or hours go together as a digest."
	}
	return text + " The service then applies the markup."
}

// readableBody gives each text of a JSON body on a line of its own, after its name and without
// JSON's escapes. Any other body stays as it is. So it needs to know no format.
func readableBody(body string) string {
	if !json.Valid([]byte(body)) {
		return body
	}
	var lines []string
	eachText(json.RawMessage(body), "", func(name, text string) {
		if text != "" && name != "type" { // A type only lays out the others.
			lines = append(lines, name+": "+text)
		}
	})
	return strings.Join(lines, "\n")
}

// eachText visits the strings of valid JSON in their order, each with the name of its nearest member.
func eachText(value json.RawMessage, name string, visit func(name, text string)) {
	decoder := json.NewDecoder(bytes.NewReader(value))
	start, _ := decoder.Token()
	if text, ok := start.(string); ok {
		visit(name, text)
	}
	for decoder.More() {
		if start == json.Delim('{') {
			key, _ := decoder.Token()
			name = fmt.Sprint(key)
		}
		var member json.RawMessage
		_ = decoder.Decode(&member)
		eachText(member, name, visit)
	}
}
