package format

import (
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/text"
)

// Mastodon remembers an Idempotency-Key for an hour. A delivery that may have been
// sent before then is looked for among the account's statuses, and posted only if it is not there.

const (
	mastodonKeyLasts = time.Hour
	mastodonMargin   = 10 * time.Minute // for the request itself, and for the server's clock

	mastodonPageLength = "40" // statuses; the most that it gives
	mastodonMaxPages   = 50
)

func (d draft) mastodonMayHaveForgotten() bool {
	return d.Doubt.Exists() && d.now.Sub(d.Doubt.Since) > mastodonKeyLasts-mastodonMargin
}

// mastodonWordings returns the words by which to know a status. A digest that
// is shortened now may have been posted whole, in the usual words or the owner's.
func (d draft) mastodonWordings(status string) []string {
	wordings := []string{statusWords(status)}
	if d.lineLength == 0 {
		return wordings
	}
	d.lineLength = 0
	prefix := d.mentionPrefix(atName)
	wordings = append(wordings, statusWords(prefix+d.plainDigest(escapeMastodon, mastodonLink)))
	if own, err := d.format.markup.run(d, longestValue); err == nil {
		wordings = append(wordings, statusWords(prefix+own))
	}
	return wordings
}

// A mastodonSearch reads an account's statuses, from the newest back to the start of the doubt.
type mastodonSearch struct {
	draft
	wordings []string // of the status to find
	post     *Request // follows if it is not found
	account  string
	pages    int
}

func (s mastodonSearch) start() (Request, error) {
	r, err := mastodonRequest(s.draft, "accounts/verify_credentials", nil)
	r.examine = s.readAccount
	return r, err
}

var mastodonID = regexp.MustCompile(`^\w+$`)

func (s mastodonSearch) readAccount(code int, body []byte, reply *Hint) *Request {
	s.account = decodeReply[struct{ ID string }](body).ID
	if code != http.StatusOK || !mastodonID.MatchString(s.account) {
		return s.cannotLook(code, reply)
	}
	return s.page("")
}

func (s mastodonSearch) page(before string) *Request {
	query := url.Values{"limit": {mastodonPageLength}, "exclude_reblogs": {"true"}}
	if before != "" {
		query.Set("max_id", before)
	}
	s.pages++
	r, _ := mastodonRequest(s.draft, "accounts/"+s.account+"/statuses", query) // start has checked the URL
	r.examine = s.readPage
	return &r
}

func (s mastodonSearch) readPage(code int, body []byte, reply *Hint) *Request {
	var statuses []struct {
		ID, Content, URL string
		CreatedAt        time.Time `json:"created_at"`
	}
	if code != http.StatusOK || json.Unmarshal(body, &statuses) != nil || s.pages > mastodonMaxPages {
		return s.cannotLook(code, reply)
	}
	for _, status := range statuses {
		if status.CreatedAt.Before(s.Doubt.Since.Add(-mastodonMargin)) {
			return s.post
		}
		isAlike := status.CreatedAt.Before(s.Doubt.Until) && slices.Contains(s.wordings, statusWords(text.Visible(status.Content)))
		if isAlike && !s.IsClaimed(room(s.webhook)+status.ID) {
			reply.MessageID = status.ID
			reply.Note = "not posted again, since the account already has it: " + status.URL
			return nil
		}
	}
	if len(statuses) == 0 {
		return s.post
	}
	return s.page(statuses[len(statuses)-1].ID)
}

// cannotLook returns what follows a reply that does not say what the account has posted.
func (s mastodonSearch) cannotLook(code int, reply *Hint) *Request {
	switch {
	case code == http.StatusUnauthorized, code == http.StatusTooManyRequests, code >= http.StatusInternalServerError:
		return nil // It means what it would for the post.
	case !s.Doubt.Unanswered:
		return s.post
	case code == http.StatusOK:
		*reply = Hint{Status: http.StatusBadGateway, Reason: "an earlier attempt may have been posted, and the account's statuses cannot be read"}
		return nil
	}
	reply.Final = FinalForMessage
	reply.Reason = "an earlier attempt may have been posted, and the token may not look; " + mastodonScopesAdvice + ", and retry this delivery"
	return nil
}

// notWords matches what the server may show otherwise than it was sent: the
// domain of a mention, and all but letters and digits.
var notWords = regexp.MustCompile(`\b@[\w.-]+|[^\pL\pN]`)

// statusWords returns the same for a status as it is sent and as it is shown.
func statusWords(status string) string { return notWords.ReplaceAllString(status, "") }
