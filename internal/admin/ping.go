package admin

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/notifier/history"
	"github.com/feedlatch/feedlatch/store/model"
)

// dryRunEntries is how many of a feed's entries a dry run tries against the filters.
const dryRunEntries = 50

// TestWebhook sends a webhook a ping, or a feed's latest entry whatever its
// filters say, once and at once. A dry run sends and stores nothing.
func (a *Admin) TestWebhook(ctx context.Context, c Caller, ref string, in wire.Test) (wire.TestResult, error) {
	warnings := a.fileWarnings(ctx, c)
	result, err := a.testWebhook(ctx, c, ref, in)
	if missing, ok := errors.AsType[*wire.Error](err); ok && missing.Code == wire.CodeNotFound && warnings != nil {
		missing.Message += ". Note that " + warnings[0]
	}
	result.Warnings = append(warnings, result.Warnings...)
	return result, err
}

func (a *Admin) testWebhook(ctx context.Context, c Caller, ref string, in wire.Test) (wire.TestResult, error) {
	w, err := a.findWebhook(c, ref)
	if err != nil {
		return wire.TestResult{}, err
	}
	if err := checkListed("webhook", w.Name, w.Standing); err != nil && !in.DryRun {
		return wire.TestResult{}, err
	}
	if err := a.spend(c, 1); err != nil {
		return wire.TestResult{}, err
	}
	result := wire.TestResult{Status: wire.StatusNone, Entries: []wire.FilterResult{}}
	event := model.Event{Type: model.Ping, UserID: c.UserID, CreatedAt: time.Now()}
	if in.Feed != "" {
		limit := 1
		if in.DryRun {
			limit = dryRunEntries
		}
		found, err := a.latestEvents(ctx, c, in.Feed, limit)
		if err != nil {
			return wire.TestResult{}, err
		}
		event, result.Warnings = found.events[0], found.warnings
		if result.Entries, err = a.tryFilters(ctx, w.Webhook, found.events); err != nil {
			return wire.TestResult{}, err
		}
	}

	if in.DryRun {
		event.Test = true
		request, err := viewRequest(w.Webhook, model.Job{Events: []model.Event{event}})
		result.Request = &request
		return result, err
	}
	if err := checkVariables("webhook", w.Name, w.Standing); err != nil {
		return wire.TestResult{}, err
	}
	id, attempt, err := a.notifier.Test(ctx, w.ID, event)
	if err != nil {
		return wire.TestResult{}, err
	}
	result.ID, result.Status, result.Attempt = wire.NullString(id.String()), string(attempt.Status), new(viewAttempt(attempt))
	return result, nil
}

// viewRequest returns the request that would carry a job.
func viewRequest(w model.Webhook, job model.Job) (wire.Request, error) {
	request, err := notifier.Render(w, job)
	if err != nil {
		return wire.Request{}, fail(wire.CodeInvalid, "the request cannot be made: %v", err)
	}
	shown := wire.Request{Method: request.Method, URL: request.URL, Headers: map[string]string{}, Body: string(request.Body)}
	for name, values := range request.Header {
		shown.Headers[name] = strings.Join(values, ", ")
	}
	return shown, nil
}

// tryFilters says which of the events a webhook would get if they were new.
func (a *Admin) tryFilters(ctx context.Context, w model.Webhook, events []model.Event) (results []wire.FilterResult, err error) {
	var others []model.WebhookInfo
	if w.Fallback { // For any other, they have no bearing.
		if others, err = a.store.Webhooks(w.UserID); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, filterTime)
	defer cancel()
	for _, e := range events {
		reason, _ := withheld(ctx, w, others, e, model.Version{})
		if reason == "" {
			if reason, err = history.WhyHeldBack(a.store, w, e); err != nil {
				return nil, err
			}
		}
		results = append(results, wire.FilterResult{Title: e.Entry.Title, URL: wire.NullString(e.Entry.URL), Passes: reason == "", Reason: wire.NullString(reason)})
	}
	return results, nil
}

// A latest holds the events that a feed's newest entries would cause.
type latest struct {
	events   []model.Event // at least one; only the first has its full text
	warnings []string      // about the first
}

// latestEvents fetches a feed.
func (a *Admin) latestEvents(ctx context.Context, c Caller, ref wire.Ref, limit int) (latest, error) {
	f, err := a.findFeed(c, string(ref))
	if err != nil {
		return latest{}, inField("feed", err)
	}
	if err := checkVariables("feed", f.Name, f.Standing); err != nil {
		return latest{}, err
	}
	doc, err := a.poller.Preview(ctx, f.Feed)
	if err != nil {
		return latest{}, inField("feed", errUnreadable(err))
	}
	if len(doc.Entries) == 0 {
		return latest{}, failField(wire.CodeUnreadableFeed, "feed", "the feed %s has no entries to test with; choose another", quote(f.Name))
	}
	source := model.Source{Name: f.Name, Title: doc.Title, URL: redact.Setting(f.URL, f.MaskedURL), SiteURL: doc.SiteURL, Tags: f.Tags}
	events := each(doc.Entries[:min(limit, len(doc.Entries))], func(entry model.Entry) model.Event {
		return model.Event{Type: model.ItemCreated, CreatedAt: time.Now(), UserID: c.UserID, FeedID: f.ID, Feed: source, Entry: entry}
	})
	found := latest{events: events}
	if missed := a.poller.PreviewArticle(ctx, f.Feed, doc, &events[0]); missed != "" {
		found.warnings = []string{"This has only the feed's own text, because " + missed + "."}
	}
	return found, nil
}

// filterTime is how long one request may try filters. Costly ones could take minutes,
// on the processors that other users' filters also need.
const filterTime = 5 * time.Second

// withheld is notifier.WhyWithheld for a request whose ctx ends after filterTime.
// If that leaves the filters undecided, the reason says so.
func withheld(ctx context.Context, w model.Webhook, others []model.WebhookInfo, e model.Event, earlier model.Version) (reason string, decided bool) {
	reason, err := notifier.WhyWithheld(ctx, w, others, e, earlier)
	if err != nil {
		return "its filters take too long to try here; use fewer or shorter regular expressions, or give them a field", false
	}
	return reason, true
}
