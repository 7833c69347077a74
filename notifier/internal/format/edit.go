package format

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/feedlatch/feedlatch/store/model"
)

// A message's reference is a hash of its room, a colon and the service's id for
// it. An id means nothing, or another message, once the webhook posts elsewhere.

// room tells apart the places that a webhook may post to over time.
func room(w model.Webhook) string {
	hash := sha256.Sum256([]byte(w.URL + " " + optionOf(w, "chat_id")))
	return hex.EncodeToString(hash[:6]) + ":"
}

// toEdit returns the service's id of the message that the draft is to replace, if any.
func (d draft) toEdit() string {
	if d.Earlier == "" || d.Digest || !d.webhook.EditUpdates {
		return ""
	}
	id, sameRoom := strings.CutPrefix(d.Earlier, room(d.webhook))
	if !sameRoom {
		return ""
	}
	return id
}

// Posted returns a reference to the message that shows the request's entry now
// that it has succeeded, for a later [Message.Earlier] or [Message.IsClaimed]. It is
// empty if neither needs it.
func (r *Request) Posted(reply Hint) string {
	switch {
	case r.room == "":
		return ""
	case r.edits != "":
		return r.room + r.edits
	case reply.MessageID != "":
		return r.room + reply.MessageID
	}
	return ""
}

// orElse returns r with another request after its last fallback.
func (r Request) orElse(other Request) Request {
	if r.Fallback != nil {
		other = r.Fallback.orElse(other)
	}
	r.Fallback = &other
	return r
}

func (p *problems) checkUpdates(f *Format, w model.Webhook) {
	switch {
	case !w.EditUpdates:
	case !f.canEdit:
		p.addf("updates", `format %s cannot edit a message; write "updates: post", or use %s`, f.name, namesWith(func(f *Format) bool { return f.canEdit }))
	case !w.Wants(model.ItemUpdated):
		p.addf("updates", "the webhook gets no updates to edit with; set its events to [item.created, item.updated]")
	}
}
