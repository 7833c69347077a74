package notifier

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

var editingWebhook = model.Webhook{
	URL: "https://chat.test/_matrix/client/v3/rooms/!a:chat.test/send/m.room.message", Format: "matrix",
	Headers: map[string]string{"Authorization": "Bearer token"},
	Events:  []model.EventType{model.ItemCreated, model.ItemUpdated}, EditUpdates: true,
}

func matrixRoom(arrival) (*http.Response, error) {
	body := io.NopCloser(strings.NewReader(`{"event_id": "$first", "content": {"body": "text"}}`))
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: body}, nil
}

// revise records an entry's next event, or a new entry if previous is zero.
func (r *rig) revise(previous int64, text string) (event int64) {
	r.t.Helper()
	e := model.Event{Type: model.ItemCreated, Entry: model.Entry{Title: "Outage", Summary: text}, Previous: previous}
	verdict := model.Verdict{Kind: model.VerdictNew, Title: "Outage", At: time.Now(), Event: 1}
	if previous != 0 {
		e.Type, verdict.Kind = model.ItemUpdated, model.VerdictUpdated
	}
	r.must(r.store.RecordPoll(model.Poll{FeedID: r.feed, Events: []model.Event{e}, Verdicts: []model.Verdict{verdict}}))
	events, err := r.store.Events(model.AdminID, r.newest, 1)
	r.must(err)
	r.newest = events[0].Number
	return r.newest
}

// shown returns the text of each message that the room accepted, and says which were edits.
func (r *rig) shown() (texts []string) {
	for _, a := range r.arrived(func(a arrival) bool { return a.Method == http.MethodPut && a.code == http.StatusOK }) {
		body, err := a.GetBody()
		r.must(err)
		var message struct{ Body string }
		r.must(json.NewDecoder(body).Decode(&message))
		text := strings.Split(message.Body, "\n")[1]
		if strings.HasPrefix(message.Body, "* ") {
			text = "edit: " + text
		}
		texts = append(texts, text)
	}
	return texts
}

func TestARetriedEditDoesNotUndoALaterOne(t *testing.T) {
	inBubble(t, matrixRoom, func(_ *testing.T, r *rig) {
		hook := r.addWebhook(editingWebhook)
		r.start()
		created := r.revise(0, "Looking")
		other := r.revise(0, "Another")
		r.pass(time.Second)
		r.receive(answering(http.StatusBadGateway))
		found := r.revise(created, "Found")
		r.pass(time.Second)
		r.receive(matrixRoom)
		r.revise(r.revise(found, "Mending"), "Resolved")
		r.revise(other, "Another changed")
		r.pass(2 * time.Minute)
		r.equal("messages", r.shown(), []string{"Looking", "Another", "edit: Mending", "edit: Resolved", "edit: Another changed", "edit: Resolved"})
		r.equal("pending", r.webhook(hook).Health.Pending, int64(0))
	})
}

func TestARetriedEntryDoesNotFollowItsUpdate(t *testing.T) {
	inBubble(t, answering(http.StatusBadGateway), func(_ *testing.T, r *rig) {
		hook := r.addWebhook(editingWebhook)
		r.start()
		created := r.revise(0, "Looking")
		r.pass(time.Second)
		r.receive(matrixRoom)
		r.revise(created, "Resolved")
		r.pass(2 * time.Minute)
		r.equal("messages", r.shown(), []string{"Resolved", "edit: Resolved"})
		r.equal("pending", r.webhook(hook).Health.Pending, int64(0))
	})
}

func TestAnUpdateThatFirstMentionsSomeoneIsPosted(t *testing.T) {
	inBubble(t, matrixRoom, func(t *testing.T, r *rig) {
		w := editingWebhook
		w.Mentions = []model.Mention{{Rule: model.Rule{Match: "severe"}, Who: "room"}}
		r.addWebhook(w)
		r.revise(r.revise(r.revise(r.revise(0, "Looking"), "Found"), "Severe"), "Still severe")
		_, err := r.Drain(t.Context())
		r.must(err)
		r.equal("messages", r.shown(), []string{"Looking", "edit: Found", "Severe", "edit: Still severe"})
	})
}

// follow records the versions of one entry, as a poll would.
func (r *rig) follow(feed int64, texts ...string) (events []int64) {
	r.t.Helper()
	const entry = 7
	for _, text := range texts {
		e := model.Event{Type: model.ItemCreated, EntryID: entry, Entry: model.Entry{Title: "Outage", Summary: text}}
		last, err := r.store.LastEvents(feed, []uint64{entry})
		r.must(err)
		versions, err := r.store.Versions([]int64{last[entry]})
		r.must(err)
		if earlier, found := versions[last[entry]]; found {
			e.Type, e.Previous, e.First = model.ItemUpdated, earlier.Event.Number, earlier.First
		}
		r.must(r.store.RecordPoll(model.Poll{FeedID: feed, Events: []model.Event{e}}))
		last, err = r.store.LastEvents(feed, []uint64{entry})
		r.must(err)
		events = append(events, last[entry])
	}
	return events
}

func TestAnUpdateEditsTheMessageOfAFirstMatch(t *testing.T) {
	inBubble(t, answering(http.StatusBadGateway), func(_ *testing.T, r *rig) {
		w := editingWebhook
		w.Include = []model.Rule{{Match: "severe"}}
		r.addWebhook(w)
		r.start()
		r.follow(r.feed, "Looking", "Severe")
		r.pass(time.Second)
		r.receive(matrixRoom)
		r.follow(r.feed, "Mending")
		r.pass(2 * time.Minute) // The first match is retried, and must not undo the update.
		r.follow(r.feed, "Resolved")
		r.pass(time.Second)
		r.equal("messages", r.shown(), []string{"Mending", "edit: Mending", "edit: Resolved"})
	})
}

func TestAnUpdateRightBehindItsEntryEditsIt(t *testing.T) {
	inBubble(t, delayed(time.Second, matrixRoom), func(t *testing.T, r *rig) {
		r.store.finish = func(url string, result model.Result) <-chan error {
			saved := make(chan error, 1)
			time.AfterFunc(time.Second, func() { saved <- <-r.store.Store.SaveResult(url, result) })
			return saved
		}
		r.addWebhook(editingWebhook)
		r.revise(r.revise(r.revise(0, "Looking"), "Found"), "Resolved")
		_, err := r.Drain(t.Context())
		r.must(err)
		r.equal("messages", r.shown(), []string{"Looking", "edit: Found", "edit: Resolved"})
	})
}
