package simulation

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"time"
)

var receiverHosts = []string{"hooks.test", "chat.test"}

// An endpoint is a URL of a receiver, as one webhook finds it.
type endpoint struct {
	name    string
	host    string
	webhook *webhook
	manner  manner    // mu guards it
	twin    *endpoint // of a second webhook with this URL; mu guards it
}

// forDelivery tells by a delivery's id which of the webhooks that share a URL has sent it.
func (e *endpoint) forDelivery(id string) *endpoint {
	if e.twin != nil && !strings.HasPrefix(id, fmt.Sprintf("evt_%d_", e.webhook.id)) {
		return e.twin
	}
	return e
}

func (e *endpoint) url() string { return fmt.Sprintf("https://%s/%s", e.host, e.name) }

func (s *sim) newEndpoint(w *webhook, name, host string) *endpoint {
	e := &endpoint{name: name, host: host, webhook: w}
	s.locked(func() { s.endpoints[name] = e })
	return e
}

// An attempt is one request to a receiver.
type attempt struct {
	endpoint   *endpoint
	manner     manner
	header     http.Header
	credential string
	body       []byte
	payload    payload

	// These are set by the checks, and are nil for a test or an alert.
	carried  []*delivery
	delivery *delivery // the one that stands for them all
}

// A payload is what the checks need of the "item" format.
type payload struct {
	ID   string
	Type string
	Test bool
	Data struct {
		TrackerID int64
		Webhook   struct{ ID int64 }
		Item      item
		Items     []carriedItem
	}
}

type carriedItem struct {
	Type      string
	TrackerID int64
	Item      item
}

type item struct {
	Title, URL  string
	ChangedText string
	Media       []struct{ URL string }
}

func (i item) String() string { return i.Title }

func (p payload) items() []carriedItem {
	if p.Type == "digest" {
		return p.Data.Items
	}
	return []carriedItem{{p.Type, p.Data.TrackerID, p.Data.Item}}
}

func (s *sim) receive(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	a := &attempt{header: r.Header, credential: credentialIn(r), body: body}
	err = json.Unmarshal(body, &a.payload)
	s.locked(func() {
		a.endpoint = s.endpoints[path.Base(r.URL.Path)].forDelivery(a.payload.ID)
		a.manner = a.endpoint.manner
	})
	what := fmt.Sprintf("POST %s%s %v", r.Host, r.RequestURI, a.payload)
	s.observe(what, func(at time.Time) {
		s.must(err)
		s.attemptBegan(a, at)
	})
	signal(s.attemptBegins)

	answered := a.manner.wait(r)
	s.observe(fmt.Sprintf("%s: %v", what, a.manner), func(at time.Time) { s.attemptEnded(a, answered, at) })
	if !a.manner.works() {
		a.manner.refuse(w)
	}
}
