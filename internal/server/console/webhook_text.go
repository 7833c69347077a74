package console

import (
	"encoding/json"
	"errors"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// A textPreview is what the webhook form's script shows under the text.
type textPreview struct {
	Message string `json:"message"`
	Caption string `json:"caption"`
	Wrong   bool   `json:"wrong"`
}

// previewText takes the webhook form as it is so far. Only the text's own faults matter yet.
func (r *request) previewText() error {
	p, _ := r.form.webhook()
	wording, err := r.admin.PreviewText(r.Context(), r.caller, p.Values)
	preview := textPreview{Message: wording.Message}
	problem, refused := errors.AsType[*wire.Error](err)
	switch {
	case refused:
		preview.Caption, preview.Wrong = sentence(problem.Message), problem.Field == "text"
	case err != nil:
		return err
	case wording.Message == "":
		preview.Caption = "The text gives nothing for “" + wording.Entry + "”, which would get the usual message."
	default:
		preview.Caption = "As it would be sent for the newest entry of " + wording.Feed + ". The service then applies the markup."
	}
	r.w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(r.w).Encode(preview)
}
