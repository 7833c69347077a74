package format

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/notifier/internal/format/formattest"
	"github.com/feedlatch/feedlatch/store/model"
)

type cannedReply struct {
	code int
	body string
}

// exchange makes one attempt against replies given in advance. It returns each
// request as its method and the end of its URL, and the last one's body.
func exchange(t *testing.T, w model.Webhook, m Message, replies ...cannedReply) (requests []string, body, posted string) {
	t.Helper()
	for r := new(mustRender(t, w, m)); r != nil; replies = replies[1:] {
		u, _ := url.Parse(r.URL)
		_, end, _ := strings.Cut(strings.Replace(u.RequestURI(), "abc:example.org", formattest.Token, 1), formattest.Token)
		requests = append(requests, r.Method+" "+end)
		if len(replies) == 0 {
			t.Fatalf("too many requests: %v", requests)
		}
		hint := Of(w).Read(replies[0].code, nil, []byte(replies[0].body))
		body, posted = string(r.Body), r.Posted(hint)
		r = r.Next(replies[0].code == 200 || hint.Status == 200, hint)
	}
	return requests, body, posted
}

func TestUpdatesEditInPlaceOrPostAnew(t *testing.T) {
	const matrixSend = "PUT /send/m.room.message/evt_3_918"
	var (
		discordPosted  = cannedReply{200, `{"id":"7","channel_id":"456"}`}
		telegramPosted = cannedReply{200, `{"ok":true,"result":{"message_id":7,"text":"cut o`}
		telegramGone   = cannedReply{400, `{"description":"Bad Request: message to edit not found"}`}
		matrixPosted   = cannedReply{200, `{"event_id":"$7"}`}
	)
	first := map[string]cannedReply{"discord": discordPosted, "telegram": telegramPosted, "matrix": matrixPosted}
	for _, c := range []struct {
		format   string
		replies  []cannedReply
		requests []string
		inBody   string
		anew     bool
	}{
		{"discord", []cannedReply{discordPosted}, []string{"PATCH /messages/7?thread_id=456"}, `"content":""`, false},
		{"discord", []cannedReply{{404, `{"code":10008}`}, {200, `{"id":"8","channel_id":"456"}`}},
			[]string{"PATCH /messages/7?thread_id=456", "POST ?thread_id=456&wait=true"}, "", true},
		{"telegram", []cannedReply{telegramPosted}, []string{"POST /editMessageText"}, `"message_id":7`, false},
		{"telegram", []cannedReply{{400, `{"description":"Bad Request: message is not modified"}`}}, []string{"POST /editMessageText"}, "", false},
		{"telegram", []cannedReply{{400, `{"description":"WEBPAGE_URL_INVALID"}`}, telegramPosted},
			[]string{"POST /editMessageText", "POST /editMessageText"}, `"is_disabled":true`, false},
		{"telegram", []cannedReply{telegramGone, telegramGone, {200, `{"result":{"message_id":8}}`}},
			[]string{"POST /editMessageText", "POST /editMessageText", "POST /sendMessage"}, "77.jpg", true},
		{"matrix", []cannedReply{matrixPosted, {200, `{"event_id":"$8"}`}}, []string{"GET /event/$7", matrixSend + ".edit"}, `{"rel_type":"m.replace","event_id":"$7"}`, false},
		{"matrix", []cannedReply{{200, `{"event_id":"$7","unsigned":{"redacted_because":{"type":"m.room.redaction"}}}`}, {200, `{"event_id":"$8"}`}},
			[]string{"GET /event/$7", matrixSend}, `"body":"Updated`, true},
		{"matrix", []cannedReply{{404, `{"errcode":"M_NOT_FOUND"}`}, {200, `{"event_id":"$8"}`}}, []string{"GET /event/$7", matrixSend}, `"body":"Updated`, true},
	} {
		w := formattest.Webhook(c.format)
		w.EditUpdates = true
		_, _, earlier := exchange(t, w, Message{Events: []model.Event{formattest.Event()}}, first[c.format])

		update := formattest.Event()
		update.Type, update.ChangedText = model.ItemUpdated, "Resolved"
		m := Message{Events: []model.Event{update}, Earlier: earlier}
		requests, body, posted := exchange(t, w, m, c.replies...)
		if !slices.Equal(requests, c.requests) || !strings.Contains(body, c.inBody) || !strings.Contains(body, "Resolved") {
			t.Errorf("%s: %v: %s", c.format, requests, body)
		}
		if posted == "" || (posted != earlier) != c.anew {
			t.Errorf("%s %v: the message was %q, and is %q", c.format, requests, earlier, posted)
		}

		w.URL += "&chat_id=5"
		if r := mustRender(t, w, m); r.edits != "" || r.Then != nil {
			t.Errorf("%s edits a message of another room", c.format)
		}
	}
}

func TestDiscordEditsAForumsPostInItsThread(t *testing.T) {
	w := formattest.Webhook("discord")
	w.URL, w.Options, w.EditUpdates = "https://d.example/api/webhooks/1/T0KEN", map[string]string{"forum": "true"}, true
	m, reply := Message{Events: []model.Event{formattest.Event()}}, cannedReply{200, `{"id":"7","channel_id":"9"}`}
	_, _, m.Earlier = exchange(t, w, m, reply)
	if requests, body, _ := exchange(t, w, m, reply); requests[0] != "PATCH /messages/7?thread_id=9" || strings.Contains(body, "thread_name") {
		t.Errorf("%v: %s", requests, body)
	}
}

func TestADigestIsNeverEdited(t *testing.T) {
	w := formattest.Webhook("telegram")
	w.EditUpdates = true
	_, _, posted := exchange(t, w, Message{Events: []model.Event{formattest.Event()}, Digest: true}, cannedReply{200, `{"message_id":7}`})
	if posted != "" {
		t.Errorf("an update would replace the digest %q", posted)
	}
}
