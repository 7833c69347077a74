package console

import (
	"encoding/json"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// A notice tells what the last action did. How things stand is for the page to add: see [newBanner].
type notice struct {
	Text     string
	Tone     tone // good if empty
	Warnings []string
	Secret   string
	Test     *wire.TestResult

	// Describes is the state of the page's subject, if Text tells that too. Text then
	// stands in for the page's own words, and is left out if the state has changed since.
	Describes state

	made any // the result of an action that adds something, for the audit
}

// changed is the notice of an action on many deliveries or entries.
func changed(text string, n int, warnings ...string) notice {
	result := notice{Text: text, Warnings: slices.DeleteFunc(warnings, func(w string) bool { return w == "" })}
	if n == 0 {
		result.Tone = idle
	}
	return result
}

// pauseNotice takes a feed or webhook as pausing or resuming has left it. If something else stops it, the page says what.
func pauseNotice(paused bool, health wire.Health, effect string) notice {
	switch {
	case paused && health == wire.HealthPaused:
		return notice{Text: "Paused. " + effect, Describes: stateOf(health)}
	case paused:
		return notice{Text: "Paused."}
	case health.Stopped():
		return notice{Tone: warn, Text: "It is still stopped."}
	}
	return notice{Text: "Resumed."}
}

// A standing is how the feed, webhook or delivery of a page stands.
type standing struct {
	state    // zero if there is nothing to tell
	Detail   string
	Warnings []string
}

// A subject is the data of a page that is about one feed, webhook or delivery.
type subject interface{ standing() standing }

func standingOf(s state, detail string, warnings []string) standing {
	if s == stateOf(wire.HealthOK) || s == stateOf(wire.HealthNew) {
		return standing{Warnings: warnings}
	}
	return standing{s, detail, warnings}
}

// A banner is the one box in which a page tells of the last action and of its subject.
type banner struct {
	notice
	State  state
	Detail string
}

// banner takes the notice that was left for the requested page.
func (r *request) banner(data any) banner {
	var n notice
	if r.Method == http.MethodGet && r.token != "" {
		n = r.takeNotice()
	}
	var c standing
	if s, ok := data.(subject); ok {
		c = s.standing()
	}
	return newBanner(n, c)
}

// newBanner gives the whole the worst tone of its parts, so that no success shows in green above a failure.
func newBanner(n notice, c standing) banner {
	switch n.Describes {
	case state{}:
	case c.state:
		c.Detail, c.Word = "", ""
	default:
		n.Text, n.Tone, n.Warnings = "", "", nil
	}
	b := banner{notice: n, State: c.state, Detail: c.Detail}
	b.Warnings = nil
	for _, warning := range slices.Concat(n.Warnings, c.Warnings) {
		repeatsDetail := c.Detail != "" && strings.Contains(warning, c.Detail)
		if !repeatsDetail && !slices.Contains(b.Warnings, warning) {
			b.Warnings = append(b.Warnings, warning)
		}
	}
	b.Tone = worst(n.Tone, c.Tone)
	if len(b.Warnings) > 0 {
		b.Tone = worst(b.Tone, warn)
	}
	return b
}

// Attempt returns the attempt of a test that was sent, or nil.
func (b banner) Attempt() *wire.Attempt {
	if b.Test == nil {
		return nil
	}
	return b.Test.Attempt
}

func worst(a, b tone) tone {
	order := []tone{good, idle, warn, bad}
	return order[max(slices.Index(order, a), slices.Index(order, b), 0)]
}

// finish ends a post with a redirect, so that reloading repeats nothing, and leaves a
// notice for that page to show once. It leads back to the action's origin, or else to path.
func (r *request) finish(path string, n notice) error { return r.finishAt(r.originOr(path), n) }

func (r *request) finishAt(path string, n notice) error {
	r.audit.Done(n.made)
	if err := r.leaveNotice(path, n); err != nil {
		// The action itself is done, so this must not read as its failure.
		return &wire.Error{Code: wire.CodeUnavailable, Message: "the request was carried out, but its result cannot be shown: " +
			r.admin.Describe(r.caller, err).Message}
	}
	return r.redirect(path)
}

// refuseAt ends a post that has changed nothing, and leaves a notice that says why.
func (r *request) refuseAt(path string, n notice, err error) error {
	if r.leaveNotice(path, n) != nil {
		return err
	}
	r.audit.Failed(err)
	return r.redirect(path)
}

// stayOnError shows an action's error on the page whose button was pressed.
func stayOnError(h handler) handler {
	return func(r *request) error {
		err := h(r)
		origin, known := r.origin()
		if err == nil || !known {
			return err
		}
		refusal := r.describe(err)
		return r.refuseAt(origin, r.refusalNotice(refusal), refusal)
	}
}

// refusalNotice does not say that there is no such object, since the origin may show a new one of the same name.
func (r *request) refusalNotice(refusal *wire.Error) notice {
	for _, kind := range []string{"feed", "webhook", "user"} {
		if r.PathValue(kind) != "" && refusal.Code == wire.CodeNotFound && refusal.Field == "" {
			return notice{Tone: warn, Text: "Nothing was changed: the page was out of date, and the " + kind + " that it showed has been removed. " +
				"Any that has its name now is a new one."}
		}
	}
	return notice{Tone: bad, Text: sentence(refusal.Message)}
}

func (r *request) leaveNotice(path string, n notice) error {
	data, err := json.Marshal(n)
	if err != nil {
		return err
	}
	return r.admin.LeaveNotice(r.token, path, data)
}

// takeNotice returns a zero notice after an error, so that pages are still shown on a full disk.
func (r *request) takeNotice() notice {
	var n notice
	data, err := r.admin.TakeNotice(r.token, r.here())
	if err != nil || json.Unmarshal(data, &n) != nil {
		return notice{}
	}
	return n
}

// origin returns the page on which an action began, with its filters and its place
// in the list. That page names itself in the action's parameter "from".
func (r *request) origin() (_ string, known bool) {
	query := r.URL.Query()
	from, err := url.Parse("./" + query.Get("from"))
	if !query.Has("from") || err != nil {
		return "", false
	}
	page := strings.TrimPrefix(from.Path, "./")
	if path.Clean("/"+page) != "/"+page || strings.Contains(page, `\`) { // It could lead out of a proxy's prefix.
		return "", false
	}
	return withQuery(strings.TrimPrefix(from.EscapedPath(), "./"), from.Query()), true
}

func (r *request) originOr(path string) string {
	if origin, known := r.origin(); known {
		return origin
	}
	return path
}

// place returns what the actions on the requested page give as their origin.
func (r *request) place() string {
	query := r.URL.Query()
	query.Del("from")
	return withQuery(strings.TrimPrefix(r.URL.EscapedPath(), "/"), query)
}
