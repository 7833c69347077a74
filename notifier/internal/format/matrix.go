package format

import (
	"errors"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/store/model"
)

var matrixFormat = Format{
	name:          "matrix",
	Batch:         1,
	secretURL:     true, // it may hold access_token
	detect:        func(_, path string) bool { return matrixPath.MatchString(path) },
	options:       map[string]option{"mention": matrixMentionOption, "notice": switchOption},
	mention:       &matrixMentionOption,
	checkURL:      checkMatrixURL,
	authorization: &matrixAuthorization,
	// Synapse's default is 10 messages and then one in five seconds.
	pace:         paced(9, 5*pacedInterval),
	render:       renderMatrix,
	renderDigest: renderMatrixDigest,
	markup:       &markup{escape: escapeHTML, link: htmlLink, post: postMatrixWords},
	canEdit:      true,
	reply:        readMatrix,
}

// An event may be 65,536 bytes, with what the server adds to its content.
const matrixBodyLimit = 60_000

var (
	matrixPath = regexp.MustCompile(`^(.*/_matrix/client/(?:v3|r0)/rooms/)([^/]+)/send/m\.room\.message/?$`)
	// A proxy in front of the server may take another scheme, and add the token itself.
	matrixAuthorization = optionLike(`\S+\s+\S.*`, bearerToken)
	matrixMentionOption = optionLike(`@?room|@[!-9;-~]{1,100}:[\w.:\[\]-]{1,100}`, "room, or a user's id, such as @ada:example.org")
)

func checkMatrixURL(u *url.URL, w model.Webhook) error {
	parts := matrixPath.FindStringSubmatch(u.Path)
	switch {
	case parts == nil || !strings.HasPrefix(parts[2], "!"):
		return errors.New("the URL must hold the room's id, which starts with ! (an alias with # will not do), as in " +
			"https://matrix.example.org/_matrix/client/v3/rooms/!abc:example.org/send/m.room.message")
	case !hasHeader(w, "Authorization") && u.Query().Get("access_token") == "":
		return errors.New(`there is no access token; add the header "Authorization: Bearer TOKEN"`)
	}
	return nil
}

type matrixContent struct {
	Type     string `json:"msgtype"`
	Body     string `json:"body"`
	Format   string `json:"format,omitempty"`
	HTML     string `json:"formatted_body,omitempty"`
	Mentions struct {
		Users []string `json:"user_ids,omitempty"`
		Room  bool     `json:"room,omitempty"`
	} `json:"m.mentions"` // even if empty, it stops names in the text from pinging

	NewContent *matrixContent `json:"m.new_content,omitempty"`
	RelatesTo  struct {
		Type    string `json:"rel_type"`
		EventID string `json:"event_id"`
	} `json:"m.relates_to,omitzero"`
}

// matrixPill matches the links that an app shows as a mention.
var matrixPill = regexp.MustCompile(`^https?://(www\.)?matrix\.to\.?[:/#?]`)

// unlessPill returns a link, or "" for one that would be a mention.
func unlessPill(link string) string {
	if matrixPill.MatchString(link) {
		return ""
	}
	return link
}

func matrixAnchor(link, line string) string { return htmlAnchor(unlessPill(link), line) }

var (
	matrixStyle      = htmlStyle(matrixAnchor, "<br>")
	matrixPlainStyle = plainStyle(unping, func(link string) string { return encodeAt(unlessPill(link)) })
)

func postMatrixWords(d draft, marked string) (Request, error) {
	marked = strings.ReplaceAll(marked, "\n", "<br>")
	plain := d.above(matrixPlainText(marked), matrixPlainStyle)
	return matrixRequest(d, plain, marked+matrixStyle.WriteHTML(d.article), d.ownMentions(matrixMention, marked)...)
}

// matrixMention finds @room and users' ids, also in a link to matrix.to but not in another URL.
var matrixMention = regexp.MustCompile(`(?:^|[^\w/]|#/)(@[\w.=/+-]+:[\w-]+(?:\.[\w-]+)*(?::\d+)?|@room\b)`)

// matrixPlainText turns an owner's HTML into text, for the clients that show no HTML.
func matrixPlainText(marked string) string {
	var lines []string
	for line := range strings.SplitSeq(marked, "<br>") {
		lines = append(lines, text.Line(text.Visible(line)))
	}
	return strings.Join(lines, "\n")
}

func renderMatrix(d draft) (Request, error) {
	m := d.chatMessage()
	plain := m.around(unping(m.title), matrixPlainStyle, joinFilled("\n", encodeAt(m.link), unping(m.byline())))
	title, byline := "<b>"+matrixAnchor(m.link, m.title)+"</b>", "<i>"+escapeHTML(m.byline())+"</i>"
	if m.article != nil {
		return matrixRequest(d, plain, "<p>"+title+"</p>"+matrixStyle.WriteHTML(m.article)+"<p>"+byline+"</p>")
	}
	return matrixRequest(d, plain, joinFilled("<br>", title, escapeHTML(m.summary), byline))
}

func renderMatrixDigest(d draft) (Request, error) {
	var marked strings.Builder
	for i, line := range d.digestLines() {
		if !line.heading {
			marked.WriteString("<li>" + matrixAnchor(line.link, line.text) + "</li>")
			continue
		}
		if i > 0 {
			marked.WriteString("</ul>")
		}
		marked.WriteString("<b>" + escapeHTML(line.text) + "</b><ul>")
	}
	plain := d.plainDigest(unping, encodeAt)
	return matrixRequest(d, plain, marked.String()+"</ul>")
}

func matrixContentOf(d draft, plain, marked string, named []string) matrixContent {
	prefix := d.mentionPrefix(atName)
	content := matrixContent{Type: "m.text", Body: prefix + plain, Format: "org.matrix.custom.html", HTML: html.EscapeString(prefix) + marked}
	if optionIsOn(d.webhook, "notice") {
		content.Type = "m.notice"
	}
	d.Mentions = slices.Concat(d.Mentions, named)
	mentions := d.mentions("mention", atName)
	content.Mentions.Room = slices.Contains(mentions, "@room")
	content.Mentions.Users = slices.DeleteFunc(mentions, func(who string) bool { return who == "@room" })
	return content
}

// matrixRequest pings the draft's mentions, and those who are named in the message itself.
func matrixRequest(d draft, plain, marked string, named ...string) (Request, error) {
	u, err := d.url()
	if err == nil {
		err = checkMatrixURL(u, d.webhook)
	}
	if err != nil {
		return Request{}, err
	}
	// In a header, the token stays out of the access logs of proxies.
	token := u.Query().Get("access_token")
	roomPath := matrixPath.ReplaceAllString(u.Path, "$1$2")
	request := func(method, path string, content *matrixContent) (r Request, err error) {
		target := url.URL{Scheme: u.Scheme, Host: u.Host, Path: roomPath + path}
		r = Request{URL: target.String(), Header: http.Header{}}
		if content != nil {
			r, err = jsonRequestUpTo(matrixBodyLimit, r.URL, content)
		}
		if err == nil && token != "" {
			r.Header.Set("Authorization", "Bearer "+d.hide(token))
		}
		r.Method = method
		return r, err
	}

	// The server shows a repeated transaction id once.
	sendPath := "/send/m.room.message/" + d.id()
	content := matrixContentOf(d, plain, marked, named)
	post, err := request(http.MethodPut, sendPath, &content)
	eventID := d.toEdit()
	if err != nil || eventID == "" {
		return post, err
	}

	replacement := matrixContent{Type: content.Type, Body: "* " + plain, NewContent: &content}
	replacement.RelatesTo.Type, replacement.RelatesTo.EventID = "m.replace", eventID
	// Under the edit's id, a later attempt's new message would be taken for a repeat of the edit.
	edit, err := request(http.MethodPut, sendPath+".edit", &replacement)
	if err != nil {
		return edit, err
	}
	edit.edits, edit.Fallback = eventID, &post

	// A server accepts the edit of a deleted message, and nobody sees it. So look first.
	look, err := request(http.MethodGet, "/event/"+eventID, nil)
	look.Then, look.Fallback = &edit, &post
	return look, err
}

func readMatrix(code int, _ http.Header, body []byte) Hint {
	reply := decodeReply[struct {
		Code         string `json:"errcode"`
		Error        string
		RetryAfterMS float64 `json:"retry_after_ms"`
		EventID      string  `json:"event_id"`
		Unsigned     struct {
			Redaction *struct{} `json:"redacted_because"`
		}
	}](body)
	if code < http.StatusMultipleChoices {
		return Hint{MessageID: reply.EventID, Resend: reply.Unsigned.Redaction != nil}
	}
	h := Hint{Final: refusal(code), Reason: joinFilled(": ", reply.Code, reply.Error)}
	h.Wait = askedWait(reply.RetryAfterMS * time.Millisecond.Seconds())
	// A 404 without a code comes from a proxy. Dendrite blames the version of a room that it does not know.
	if code == http.StatusNotFound && reply.Code != "" || reply.Code == "M_UNSUPPORTED_ROOM_VERSION" {
		h.Final = FinalForURL
	}
	// A new message may succeed where an edit is refused.
	h.Resend = h.Final != NotFinal
	switch {
	case reply.Code == "M_UNKNOWN_TOKEN":
		h.Reason += "; the access token has expired or was revoked. One copied from an app may last only minutes: " +
			"get a lasting one by logging in with curl, as the manual shows under Matrix, and resume the webhook"
	case h.Final == FinalForMessage && code == http.StatusBadRequest && !slices.Contains(matrixMessageFaults, reply.Code):
		h.Final, h.Unavailable = NotFinal, true // It may be about the room or the account.
	}
	return h
}

var matrixMessageFaults = []string{"M_BAD_JSON", "M_NOT_JSON", "M_TOO_LARGE"}
