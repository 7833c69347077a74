package console

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// A messagePreview is what the webhook form's script shows of the message.
type messagePreview struct {
	Message string `json:"message"` // Body, made readable
	Body    string `json:"body"`
	Caption string `json:"caption"`
	Wrong   bool   `json:"wrong"` // the caption is about one of the form's inputs
}

// previewMessage takes the webhook form as it is so far.
func (r *request) previewMessage() error {
	made, err := r.makeMessage()
	preview := messagePreview{Message: readableBody(made.Request.Body), Body: made.Request.Body}
	problem, refused := errors.AsType[*wire.Error](err)
	switch {
	case refused:
		preview.Caption, preview.Wrong = sentence(problem.Message), problem.Field != ""
	case err != nil:
		return err
	default:
		preview.Caption = "As it would be sent for “" + made.Entry + "”, the newest entry of " + made.Feed + ". The service then applies the markup."
	}
	r.w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(r.w).Encode(preview)
}

func (r *request) makeMessage() (admin.MessagePreview, error) {
	ref := r.form.Get("webhook")
	var old *wire.Webhook
	if ref != "" {
		found, err := r.admin.Webhook(r.caller, ref)
		if err != nil {
			return admin.MessagePreview{}, err
		}
		old = &found
	}
	p, _ := r.form.webhookEdit(old) // An input that is still being typed may not be of its type yet.
	return r.admin.PreviewMessage(r.Context(), r.caller, ref, p, r.form.on("fresh"))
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
