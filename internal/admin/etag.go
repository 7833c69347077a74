package admin

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// An ETag is a hash of what a PATCH can change, so a poll, an attempt or a
// rotation never makes an edit fail. Of the file's objects that is only the
// pause, and so their ETag cannot confirm a guess at the file's secrets.

func feedETag(f model.Feed) string {
	if f.FromFile {
		f = model.Feed{ID: f.ID, Standing: f.Standing}
	}
	f.Standing = editable(f.Standing)
	return etag(f)
}

func webhookETag(w model.Webhook) string {
	if w.FromFile {
		w = model.Webhook{ID: w.ID, Standing: w.Standing}
	}
	w.Standing = editable(w.Standing)
	w.LostFeeds = nil
	w.Secret, w.OldSecret, w.OldSecretUntil = "", "", time.Time{}
	return etag(w)
}

func editable(s model.Standing) model.Standing {
	return model.Standing{CreatedAt: s.CreatedAt, Paused: s.Paused}
}

func etag(settings any) string {
	data, _ := json.Marshal(settings) // they were read from JSON
	sum := sha256.Sum256(data)
	return fmt.Sprintf(`"%x"`, sum[:8])
}

// checkETag returns an error unless ifMatch, the value of an If-Match header, is
// empty or lists current. It takes a tag that a shell has stripped of its quotes,
// or that a compressing proxy has marked as weak.
func checkETag(ifMatch, current string) error {
	if ifMatch == "" {
		return nil
	}
	for tag := range strings.SplitSeq(ifMatch, ",") {
		tag = strings.TrimPrefix(strings.TrimSpace(tag), "W/")
		if tag == "*" || strings.Trim(tag, `"`) == strings.Trim(current, `"`) {
			return nil
		}
	}
	return fail(wire.CodeChanged, "it was changed since you read it, so nothing was done; read it again, and repeat your change")
}
