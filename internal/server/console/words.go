package console

import (
	"cmp"
	"fmt"
	"html/template"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/lib/advice"
	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/wire"
)

var functions = template.FuncMap{
	"state":           stateOf,
	"relative":        func(t wire.Time) string { return relative(time.Until(t.Time)) },
	"number":          number,
	"count":           count,
	"suggestionValue": suggestionValue,
	"selectLines":     func(s wire.Suggestion) []string { return wire.PartLines(&s.Select) },
	"size":            func(n int64) string { return humanize.Bytes(uint64(n)) },
	"statusLine":      statusLine,
	"others":          func(d wire.Delivery) int { return d.BatchSize - 1 },
	"outcome":         outcome,
	"endsWith":        func(s wire.NullString, end string) bool { return strings.HasSuffix(string(s), end) },
	"capital":         capital,
	"sentence":        sentence,
	"choices":         func(feeds []wire.Feed, webhook string) feedChoices { return feedChoices{feeds, webhook} },
	"link":            linkTo,
	"entryLink":       func(e wire.EntryMention) link { return entryLink(string(e.URL), e.Title) },
	"isUpdate":        isUpdate,
	"samples":         samples,
	"periods":         func() []period { return periods },
	"defaultReplay":   func() string { return defaultReplay },
	"urlHint":         urlHint,
	"bare":            bare,
	"split":           strings.Split,
	"odd":             func(n int) bool { return n%2 == 1 },
	"future":          func(t wire.Time) bool { return t.After(time.Now()) },
	"duration":        func(d time.Duration) string { return wire.Duration(d).String() },
	"retries":         func(waits []time.Duration) string { return wire.Waits(waits).String() },
	"feedFacts":       facts[wire.FeedInput],
	"webhookFacts":    facts[wire.WebhookInput],
	"formats":         admin.Formats,
	"events":          func() []event { return events },
}

// A tone is the class that colours a state.
type tone string

const (
	good tone = "good"
	warn tone = "warn"
	bad  tone = "bad"
	idle tone = "idle"
)

// A state is shown as a dot with a word, so that it never rests on colour alone.
type state struct {
	Tone tone
	Word string
}

// states covers healths and the statuses of deliveries.
var states = map[string]state{
	string(wire.HealthOK):        {good, "Healthy"},
	string(wire.HealthFailing):   {bad, "Failing"},
	string(wire.HealthDown):      {bad, "Down"},
	string(wire.HealthDisabled):  {bad, "Disabled"},
	string(wire.HealthDelayed):   {warn, "Delayed"},
	string(wire.HealthRetrying):  {warn, "Retrying"},
	string(wire.HealthThrottled): {warn, "Throttled"},
	string(wire.HealthSilent):    {warn, "Silent"},
	wire.StatusSuccess:           {good, "Delivered"},
	wire.StatusPending:           {warn, "Pending"},
	wire.StatusFailed:            {bad, "Failed"},
	statusForgotten:              {idle, "No longer known"},
	wire.StatusNone:              {idle, "Not sent"},
}

var (
	waiting    = state{idle, "Waiting"}
	testFailed = state{warn, "Test failed"}
)

// stateOf takes a health or a status, or a whole delivery or webhook.
func stateOf(of any) state {
	switch of := of.(type) {
	case wire.Delivery:
		return deliveryState(of)
	case wire.Webhook:
		if of.TestFailed {
			return testFailed
		}
		return stateOf(of.Health)
	}
	word := fmt.Sprint(of)
	return cmp.Or(states[word], state{idle, capital(word)})
}

// deliveryState says "Failed" only of those that the counts of failures have.
func deliveryState(d wire.Delivery) state {
	switch {
	case d.Cancelled:
		return state{idle, "Cancelled"}
	case d.Dismissed && d.Test:
		return state{idle, testFailed.Word}
	case d.Dismissed:
		return state{idle, "Dismissed"}
	case d.Waiting:
		return waiting
	}
	return states[d.Status]
}

// relative words a time by its distance from now.
func relative(d time.Duration) string {
	var amount string
	switch span := d.Abs().Round(time.Second); {
	case span < 2*time.Second && d <= 0:
		return "just now"
	case span < time.Minute:
		amount = fmt.Sprintf("%d s", max(span/time.Second, 1))
	case span < time.Hour:
		amount = fmt.Sprintf("%d min", span.Round(time.Minute)/time.Minute)
	case span < 48*time.Hour:
		amount = fmt.Sprintf("%d h", span.Round(time.Hour)/time.Hour)
	default:
		amount = number(int64(span/(24*time.Hour))) + " days"
	}
	if d > 0 {
		return "in " + amount
	}
	return amount + " ago"
}

// number takes an integer of any type, as templates must.
func number(n any) string {
	value, _ := strconv.ParseInt(fmt.Sprint(n), 10, 64)
	return humanize.Comma(value)
}

func count(n any, one, many string) string {
	if digits := number(n); digits != "1" {
		return digits + " " + many
	}
	return "1 " + one
}

func statusLine(code wire.NullInt, failure wire.NullString) string {
	return cmp.Or(wire.StatusLine(code, failure), "No reply")
}

// outcome says in a few words how a delivery last fared.
func outcome(d wire.Delivery) string {
	switch {
	case d.Wait != nil:
		return "Waits " + d.Wait.Detail
	case d.StopDetail != "":
		return "Waits " + string(d.StopDetail)
	case d.Reason != "" && (d.LastError == "" || !strings.HasSuffix(string(d.Reason), string(d.LastError))):
		return capital(string(d.Reason))
	case d.LastStatus != 0:
		return statusLine(d.LastStatus, d.LastError)
	case d.Attempts > 0:
		return capital(string(d.LastError))
	}
	return "Waiting for its first attempt"
}

// capital leaves alone a first word that is a name, such as a setting's or a host's.
func capital(s string) string {
	s = advice.ForConsole(s)
	word, _, _ := strings.Cut(s, " ")
	word = strings.TrimRight(word, ":,;.")
	if word == "" || word == "feedlatch" || strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLower(r) }) {
		return s
	}
	return strings.ToUpper(s[:1]) + s[1:]
}

// sentence makes an error's or a reason's words stand alone.
func sentence(text any) string {
	s := fmt.Sprint(text)
	if s == "" || strings.ContainsAny(s[len(s)-1:], ".?!") {
		return capital(s)
	}
	return capital(s) + "."
}

// A link is text that leads to another site if Href is not empty.
type link struct{ Text, Href string }

// linkTo is the only way by which an address from a feed becomes a link.
func linkTo(address, text any) link {
	l := link{Text: fmt.Sprint(text)}
	if u, err := url.Parse(fmt.Sprint(address)); err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https") {
		l.Href = u.String()
	}
	return l
}

func urlHint(shown string) string {
	if !strings.Contains(shown, redact.Mask) {
		return ""
	}
	return redact.Mask + " stands for a hidden secret. Leave the address as it is to keep it, or give the whole of a new one."
}

// bare shortens an address for a list. It keeps http://, which a reader should notice.
func bare(address any) string {
	return strings.TrimSuffix(strings.TrimPrefix(fmt.Sprint(address), "https://"), "/")
}
