package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/feedlatch/feedlatch/internal/lib/opml"
	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	// How many feeds all imports add at once, and so may share a commit. In a shared
	// database each takes round trips, which every other write waits for.
	importers       = 1024
	sharedImporters = 32

	// maxOutlines is for a user whose quota is far lower. Each takes memory, and a line of the reply.
	maxOutlines = 50_000

	opmlCopies    = 4 // of a file, while it is parsed
	outlineMemory = 1 << 10
)

// ImportOptions apply to every feed of an import.
type ImportOptions struct {
	Tags          []string
	AllowPrivate  bool
	AnnounceSince string // as it was typed
}

// Import adds the feeds of an OPML file that c does not follow yet in any
// spelling. It fetches nothing. If it is interrupted, what was added stays, and
// importing again adds the rest.
func (a *Admin) Import(ctx context.Context, c Caller, data []byte, o ImportOptions) (wire.ImportResult, error) {
	if len(data) > wire.MaxOPML {
		return wire.ImportResult{}, fail(wire.CodeTooLarge, "an OPML file may have at most %d MB; split it", wire.MaxOPML>>20)
	}
	since, err := parseMoment("announceSince", o.AnnounceSince)
	if err != nil {
		return wire.ImportResult{}, err
	}
	k := a.checker(c)
	k.AnnounceSince(since)
	k.Private(o.AllowPrivate)
	k.Tags(o.Tags)
	if err := k.Err(); err != nil {
		return wire.ImportResult{}, err
	}
	listed := opml.Count(data)
	if most := max(maxOutlines, 2*a.quota(c).MaxFeeds); listed > most && !c.IsAdmin() {
		return wire.ImportResult{}, fail(wire.CodeTooLarge, "the file has %d outlines, and you may have %s; import a part of it", listed, count(a.quota(c).MaxFeeds, "feed", "feeds"))
	}
	if err := c.Need(opmlCopies*len(data) + outlineMemory*listed); err != nil {
		return wire.ImportResult{}, err
	}
	outlines, unread, err := opml.Parse(data)
	if err != nil {
		return wire.ImportResult{}, fail(wire.CodeInvalid, "%v", err)
	}
	followed, taken := map[string]string{}, map[string]bool{"": true}
	room := a.quota(c).MaxFeeds
	err = a.eachFeed(c, func(f model.FeedInfo) {
		room--
		for _, address := range []string{f.URL, redact.Setting(f.URL, f.MaskedURL)} {
			followed[importKey(address, false)] = f.Name
			followed[importKey(address, true)] = f.Name
		}
		taken[fold(f.Name)] = true
	})
	if err != nil {
		return wire.ImportResult{}, err
	}

	outcomes := make([]importOutcome, len(outlines))
	unfollowed := 0
	for i, outline := range outlines {
		outcomes[i].feed = followed[importKey(outline.URL, outline.Settings != nil)]
		if outcomes[i].feed == "" {
			unfollowed++
		}
	}
	if err := a.spendOnImport(c, min(unfollowed, max(room, 0))); err != nil {
		return wire.ImportResult{}, err
	}

	var full atomic.Pointer[wire.Error] // the first refusal for the quota, which spares the rest their commits
	group, running := errgroup.WithContext(ctx)
	for i, outline := range outlines {
		if running.Err() != nil {
			break
		}
		outcome := &outcomes[i]
		if outcome.feed != "" {
			continue
		}
		var f model.Feed
		f, outcome.warnings, outcome.refusal = importedFeed(c, k, outline, o, since)
		outcome.refusal = cmp.Or(outcome.refusal, full.Load())
		if outcome.refusal != nil {
			continue
		}
		// Names are chosen before the feeds are added at once, so that the file's order decides.
		names := append([]string{f.Name, validate.TitleName(outline.Title)}, validate.URLNames("feed", f.URL)...)
		for len(names) > 1 && taken[fold(names[0])] {
			names = names[1:]
		}
		taken[fold(names[0])] = true
		turn := a.importing.For(c.UserID)
		if turn.Wait(running, 1) != nil {
			turn.Release()
			break
		}
		group.Go(func() error {
			defer turn.Release()
			added, err := a.addFeed(c, f, names)
			if err == nil {
				outcome.feed, outcome.added = added.Name, true
			} else if !errors.As(err, &outcome.refusal) {
				return err
			} else if outcome.refusal.Code == wire.CodeQuota {
				full.Store(outcome.refusal)
			}
			return nil
		})
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return wire.ImportResult{}, err
	}
	result := importResult(outlines, outcomes, unread)
	if result.Added > 0 && !since.IsZero() {
		result.Warnings = append(result.Warnings, a.warnIfNoWebhook(c)...)
	}
	return result, nil
}

// importKey is equal for the spellings of one feed's address. A fragment means
// nothing to other readers, so it counts only for an outline with settings.
func importKey(address string, withFragment bool) string {
	if withFragment {
		return weburl.Key(address) + "#" + opml.Fragment(address)
	}
	return weburl.Key(address)
}

// importedFeed returns the feed that an outline stands for, with warnings of what it lacks.
func importedFeed(c Caller, k *validate.Checker, outline opml.Feed, o ImportOptions, since model.Moment) (model.Feed, []string, *wire.Error) {
	// The option is for every outline that does not say otherwise, so a restored feed gains no permission.
	in := wire.FeedInput{Feed: model.Feed{
		URL: outline.URL, Tags: slices.Concat(outline.Tags, o.Tags), AllowPrivate: o.AllowPrivate, AnnounceSince: since,
	}}
	lacking, err := readSettings(outline.Settings, &in)
	if err != nil {
		return model.Feed{}, nil, &wire.Error{Code: wire.CodeInvalid, Message: err.Error()}
	}
	warnings := validate.FeedWarnings(in.URL)
	if lacking != nil {
		warnings = append(warnings, "It may fail until you give it again what the file leaves out: "+strings.Join(lacking, ", ")+".")
	}
	if in.AllowPrivate && !o.AllowPrivate {
		if c.IsAdmin() {
			return model.Feed{}, nil, &wire.Error{Code: wire.CodeForbidden, Message: "it has allow_private, which a file alone cannot grant; " +
				"if you trust the file, import it again and allow private addresses (--allow-private)"}
		}
		in.AllowPrivate = false
		warnings = append(warnings, "It was added without allow_private, which only admin may set.")
	}
	f := k.Feed(in)
	refusal, _ := errors.AsType[*wire.Error](k.Err())
	if refusal != nil && refusal.Field != "url" {
		refusal.Message = attributeFor(refusal.Field, outline.Settings) + ": " + refusal.Message
	}
	return f, warnings, refusal
}

// An importOutcome is what became of one feed of a file.
type importOutcome struct {
	feed     string // the name under which it is followed
	added    bool
	warnings []string
	refusal  *wire.Error
}

func importResult(outlines []opml.Feed, outcomes []importOutcome, problems []opml.Problem) wire.ImportResult {
	r := wire.ImportResult{Outlines: []wire.ImportOutline{}, Warnings: []string{}}
	for i, f := range outlines {
		outcome := outcomes[i]
		line := wire.ImportOutline{Line: f.Line, Title: validate.WithoutSecrets(f.Title), Feed: outcome.feed}
		switch refusal := outcome.refusal; {
		case outcome.added:
			r.Added++
			for _, warning := range outcome.warnings {
				r.Warnings = append(r.Warnings, outcome.feed+": "+warning)
			}
		case refusal == nil || refusal.Code == wire.CodeConflict && refusal.Field == "url":
			r.Existing++
			line.Skipped = "you follow it already"
		default:
			problems = append(problems, opml.Problem{Line: f.Line, Title: f.Title, Message: refusal.Message})
			continue
		}
		r.Outlines = append(r.Outlines, line)
		r.Outlines = append(r.Outlines, RepeatedOutlines(f, outcome.feed)...)
	}
	slices.SortStableFunc(r.Outlines, func(a, b wire.ImportOutline) int { return cmp.Compare(a.Line, b.Line) })
	slices.SortStableFunc(problems, func(a, b opml.Problem) int { return cmp.Compare(a.Line, b.Line) })
	r.Problems = each(problems, func(p opml.Problem) wire.ImportProblem {
		return wire.ImportProblem{Line: p.Line, Title: validate.WithoutSecrets(p.Title), Message: p.Message}
	})
	return r
}

// RepeatedOutlines reports the later outlines of f, which is followed under name.
func RepeatedOutlines(f opml.Feed, name string) []wire.ImportOutline {
	why := wire.NullString(fmt.Sprint("it is the same feed as on line ", f.Line))
	return each(f.Repeats, func(r opml.Repeat) wire.ImportOutline {
		return wire.ImportOutline{Line: r.Line, Title: validate.WithoutSecrets(r.Title), Feed: name, Skipped: why}
	})
}

// Export writes c's feeds as OPML, with a mask for each secret. If c is local and could
// read the database anyway, it gets [plainHeaders] too, and may ask for whole URLs.
func (a *Admin) Export(c Caller, w io.Writer, wholeURLs bool) error {
	if wholeURLs && !c.Local {
		return fail(wire.CodeForbidden, "the secrets in URLs can be exported only on the daemon's machine; run feedlatch feeds export there, without --server")
	}
	counts, err := a.store.CountFeeds(c.UserID)
	if err == nil {
		err = c.Need(counts.Total * listedMemory)
	}
	if err != nil {
		return err
	}
	var feeds []opml.Feed
	someArePrivate := false
	err = a.eachFeed(c, func(f model.FeedInfo) {
		feeds = append(feeds, a.outlineOf(c, f, wholeURLs))
		someArePrivate = someArePrivate || f.AllowPrivate
	})
	if err != nil {
		return err
	}
	if someArePrivate { // The file then needs an option that must not extend to the others.
		for _, f := range feeds {
			f.Settings["allow_private"] = cmp.Or(f.Settings["allow_private"], "false")
		}
	}
	return opml.Write(w, feeds, ExportWarning(feeds))
}

// plainHeaders hold no secret, and a site may refuse a request without them.
var plainHeaders = []string{"Accept", "Accept-Language", "User-Agent"}

func (a *Admin) outlineOf(c Caller, stored model.FeedInfo, wholeURL bool) opml.Feed {
	f := a.maskTokens(stored)
	in := wire.FeedSettings.Shown(feedInput(f.Feed))
	in.Paused = f.Paused
	if f.Username != stored.Username {
		in.Username = redact.Mask
	}
	if !wholeURL {
		in.URL = redact.Setting(f.URL, f.MaskedURL)
	}
	for _, name := range plainHeaders {
		value, given := f.Headers[name]
		if given && c.Local && f.MissingVariable == "" && a.store.MaskTokens(f.ID, value) == value {
			in.Headers[name] = value
		}
	}
	return opml.Feed{Title: f.Status.Title, URL: in.URL, SiteURL: redact.URL(f.Status.SiteURL), Tags: f.Tags, Settings: writeSettings(in)}
}

// ExportWarning says how many exported feeds an import cannot restore in full, or is "" if none.
func ExportWarning(feeds []opml.Feed) string {
	n := 0
	for _, f := range feeds {
		lacking, _ := readSettings(f.Settings, new(wire.FeedInput)) // An export has no bad setting.
		if lacking != nil || strings.Contains(f.URL, redact.Mask) {
			n++
		}
	}
	if n == 0 {
		return ""
	}
	return "the export has " + redact.Mask + " in place of the secrets or tls of " + count(n, "feed", "feeds") + "; an import says what to give again"
}
