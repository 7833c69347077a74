package format

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/store/model"
)

var mastodonFormat = Format{
	name:      "mastodon",
	Batch:     1,
	secretURL: true, // it may hold access_token
	detect:    func(_, path string) bool { return mastodonPath.MatchString(path) },
	options: map[string]option{
		"visibility":      optionLike(`(?i)public|unlisted|private|direct`, "public, unlisted, private (for followers) or direct"),
		"language":        optionLike(`[A-Za-z]{2,3}(-[A-Za-z]{2,4})?`, "a language's code, such as en"),
		"content_warning": optionLike(`\P{Cc}{1,100}`, "one line of at most 100 characters"),
		"max_characters":  optionLike(`[2-9]\d\d|[1-9]\d{3,4}`, "the server's limit, from 200 to 99999, such as 500"),
		"mention":         mastodonMentionOption,
	},
	mention:       &mastodonMentionOption,
	checkURL:      checkMastodonURL,
	authorization: &mastodonAuthorization,
	// An account may post 300 times in three hours.
	pace:   paced(100, 50*pacedInterval),
	render: renderMastodon,
	renderDigest: func(d draft) (Request, error) {
		r, err := postMastodon(d, d.plainDigest(escapeMastodon, mastodonLink))
		if errors.Is(err, errTooLong) && len(d.Events) == 1 {
			return renderMastodon(d)
		}
		return r, err
	},
	markup: &markup{escape: escapeMastodon, link: mastodonLink, post: func(d draft, marked string) (Request, error) {
		if link := d.chatMessage().link; strings.Contains(marked, mastodonLink(link)) {
			d.article = d.article.WithoutRest(link)
		}
		return postMastodon(d, d.above(marked, mastodonStyle))
	}},
	StrictLimit: true,
	ForgetsIDs:  true,
	idHeader:    mastodonIDHeader,
	reply:       readMastodon,
}

const (
	mastodonIDHeader    = "Idempotency-Key"
	mastodonUsualLength = 500
	mastodonReplySize   = 2 << 20 // bytes, for a page of statuses
)

var (
	mastodonPath          = regexp.MustCompile(`^(.*/api/v1/)statuses/?$`)
	mastodonMentionOption = optionLike(`@?\w[\w.-]{0,29}(@[\w.-]{1,100})?`, "an account, such as @ada@example.org")
	mastodonAuthorization = optionLike(`(?i)Bearer\s+\S+`, bearerToken)
	mastodonStyle         = plainStyle(escapeMastodon, mastodonLink)
)

func checkMastodonURL(u *url.URL, w model.Webhook) error {
	switch {
	case !mastodonPath.MatchString(u.Path):
		return errors.New("the URL must be that of the server's statuses, as in https://mastodon.example.org/api/v1/statuses")
	case !hasHeader(w, "Authorization") && u.Query().Get("access_token") == "":
		return errors.New(`there is no access token; add the header "Authorization: Bearer TOKEN"`)
	}
	return nil
}

type mastodonPayload struct {
	Status     string `json:"status"`
	Warning    string `json:"spoiler_text,omitempty"`
	Visibility string `json:"visibility,omitempty"` // absent for the account's own default
	Language   string `json:"language,omitempty"`
}

// renderMastodon puts the link early, since the first one in a status gets the preview card.
// To fit, it gives up the summary, then the byline, and then the end of the title.
// It leaves out a link for which even that makes no room.
func renderMastodon(d draft) (Request, error) {
	d = d.markingStruck()
	m := d.literalMessage()
	link := mastodonLink(m.link)
	post := func(title, middle, byline string) (Request, error) {
		head := joinFilled("\n", escapeMastodon(title), link)
		return postMastodon(d, joinFilled("\n\n", head, middle, escapeMastodon(byline)))
	}
	postTitle := func(length int) (Request, error) {
		return post(text.Cut(m.title, max(length, shortestValue)), "", "")
	}
	if _, err := postTitle(0); errors.Is(err, errTooLong) {
		link = ""
	}
	postWith := func(body string) (Request, error) {
		if e := &d.Events[0]; m.repeatsTitle(e.Entry) && len(body) >= len(e.Entry.Title)-len("…") {
			return postMastodon(d, untitledStatus(titleMarks(e), body, link, escapeMastodon(m.byline())))
		}
		return post(m.title, body, m.byline())
	}
	if m.article != nil {
		return postWith(mastodonStyle.Write(m.article.WithoutRest(m.link)))
	}
	// One less, so that a summary that is already cut is cut again at a word.
	r, err := longest(chatSummaryLength-1, func(length int) (Request, error) {
		return postWith(escapeMastodon(cutAtWord(m.summary, length)))
	})
	if errors.Is(err, errTooLong) {
		return longest(chatTitleLength, postTitle)
	}
	return r, err
}

// untitledStatus starts with the post's words, unless a link among them would get the preview card.
func untitledStatus(marks, body, link, byline string) string {
	if strings.Contains(body, "://") {
		return marks + joinFilled("\n\n", link, body, byline)
	}
	return marks + joinFilled("\n\n", body, link, byline)
}

// cutAtWord is [text.Cut] without half a word at the end, which could be half a link.
func cutAtWord(line string, length int) string {
	cut := text.Cut(line, length)
	if space := strings.LastIndexByte(cut, ' '); cut != line && space >= 0 {
		return cut[:space] + " …"
	}
	return cut
}

func postMastodon(d draft, status string) (Request, error) {
	w := d.webhook
	payload := mastodonPayload{
		Status:     d.mentionPrefix(atName) + status,
		Warning:    optionOf(w, "content_warning"),
		Visibility: strings.ToLower(optionOf(w, "visibility")),
		Language:   mastodonLanguage(optionOf(w, "language")),
	}
	if !IsEntryEvent(d.Events[0].Type) {
		payload.Visibility = "direct" // an alert is for the owner, not for the account's followers
	}
	limit := d.mastodonLimit()
	isTooLong := limit.count(payload.Warning, payload.Status) > limit.length
	if isTooLong && !d.mustAskMastodon() {
		return Request{}, errTooLong
	}
	post, err := mastodonRequest(d, "statuses", nil)
	if err != nil {
		return Request{}, err
	}
	post.Method = http.MethodPost
	post.Header.Set("Content-Type", "application/json")
	post.Header.Set(mastodonIDHeader, d.id())
	post.examine = func(code int, _ []byte, reply *Hint) *Request { return d.shortenForMastodon(code, isTooLong, reply) }
	post.Body, err = encodeJSON(payload)
	if err != nil || !d.mastodonMayHaveForgotten() {
		return post, err
	}
	return mastodonSearch{draft: d, wordings: d.mastodonWordings(payload.Status), post: &post}.start()
}

// mustAskMastodon reports whether a digest that can be cut no further goes even if it is too long.
// The server looks at the key before the length, so only its refusal makes it safe to divide the digest.
func (d draft) mustAskMastodon() bool {
	return d.lineLength == shortestValue && d.statusLimit == statusLimit{}
}

// mastodonLanguage spells a code as the server does, such as zh-TW. It ignores any other spelling.
func mastodonLanguage(code string) string {
	language, region, _ := strings.Cut(code, "-")
	return joinFilled("-", strings.ToLower(language), strings.ToUpper(region))
}

// mastodonRequest returns a GET of a path under /api/v1/, with the webhook's token and headers.
func mastodonRequest(d draft, path string, query url.Values) (Request, error) {
	u, err := d.url()
	if err == nil {
		err = checkMastodonURL(u, d.webhook)
	}
	if err != nil {
		return Request{}, err
	}
	target := url.URL{Scheme: u.Scheme, Host: u.Host, Path: mastodonPath.ReplaceAllString(u.Path, "$1") + path, RawQuery: query.Encode()}
	r := Request{Method: http.MethodGet, URL: target.String(), Header: http.Header{}, ReplySize: mastodonReplySize, room: room(d.webhook)}
	if token := u.Query().Get("access_token"); token != "" {
		// In a header, the token stays out of the access logs of proxies.
		r.Header.Set("Authorization", "Bearer "+d.hide(token))
	}
	d.setOwnHeaders(r.Header)
	return r, nil
}

func (d draft) mastodonLimit() statusLimit {
	length, _ := strconv.Atoi(optionOf(d.webhook, "max_characters"))
	return cmp.Or(d.statusLimit, statusLimit{length: cmp.Or(length, mastodonUsualLength)})
}

// namedLength finds the server's limit in its refusal, which is in the account's language.
var namedLength = regexp.MustCompile(`\b[1-9]\d{2,4}\b`)

// shortenForMastodon answers a refusal for length with a status that is shorter, or else
// with the parts of a digest. The server may have a lower limit, or not take a link for one.
func (d draft) shortenForMastodon(code int, wasTooLong bool, reply *Hint) *Request {
	named, err := strconv.Atoi(namedLength.FindString(reply.Reason))
	if code != http.StatusUnprocessableEntity || err != nil {
		return nil
	}
	switch limit := d.mastodonLimit(); {
	case named < limit.length, wasTooLong:
		d.statusLimit = statusLimit{min(named, limit.length), limit.wholeLinks}
	case !limit.wholeLinks:
		d.statusLimit = statusLimit{limit.length, true}
	default:
		return nil
	}
	d.lineLength = 0
	shorter, err := d.format.unsigned(d)
	if errors.Is(err, errTooLong) && len(d.Events) > 1 {
		reply.Parts = d.format.split(d.webhook, d.Events, d.statusLimit)
	}
	if err != nil {
		reply.Reason += fmt.Sprintf("; set the option max_characters to at most %d", named)
		return nil
	}
	return &shorter
}

func readMastodon(code int, header http.Header, body []byte) (h Hint) {
	if code == http.StatusTooManyRequests || header.Get("X-Ratelimit-Remaining") == "0" {
		h.Wait = mastodonWait(header)
	}
	if code < http.StatusMultipleChoices {
		h.MessageID = decodeReply[struct{ ID string }](body).ID
		return h
	}
	h.Final, h.Reason = refusal(code), decodeReply[struct{ Error string }](body).Error
	switch {
	case code == http.StatusUnprocessableEntity && strings.Contains(h.Reason, "authenticated user"):
		h.Final = FinalForURL
		h.Reason += "; use the access token that the application's page shows, and resume the webhook"
	case code == http.StatusUnprocessableEntity:
		h.Final = FinalForMessage
	case strings.Contains(h.Reason, "scopes"):
		h.Reason += "; " + mastodonScopesAdvice
	}
	return h
}

const mastodonScopesAdvice = "give the token the scopes write:statuses, read:statuses and read:accounts"

// mastodonWait returns how long it is until the rate limit ends, by the server's own clock.
func mastodonWait(header http.Header) time.Duration {
	reset, err := time.Parse(time.RFC3339, header.Get("X-Ratelimit-Reset"))
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return askedWait(reset.Sub(now).Seconds())
}
