package admin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/opml"
	"github.com/feedlatch/feedlatch/internal/redact"
	"github.com/feedlatch/feedlatch/internal/text"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store"
)

const (
	maxName    = 100
	maxURL     = 4096
	maxTags    = 50
	maxHeaders = 50
	maxValue   = 8192 // of a header, credential, label or rule
)

// ownHeaders are those that feedlatch or the transport must set itself.
var ownHeaders = []string{
	"Accept-Encoding", "Connection", "Content-Length", "Host", "If-Modified-Since", "If-None-Match",
	"Transfer-Encoding", "Upgrade",
}

// A checker turns input into what the store holds, and collects all that is
// wrong with it. It uses neither the store nor the network.
type checker struct {
	rules       netguard.Rules
	userID      int64
	minSchedule time.Duration

	problems  []*wire.Error // with fields as the configuration file spells them
	schedules map[string]error
}

func (a *Admin) checker(c Caller) *checker {
	return &checker{rules: a.settings.Load().Rules, userID: c.UserID, minSchedule: time.Duration(a.quota(c).MinSchedule)}
}

func (k *checker) invalid(field, format string, args ...any) {
	k.refuse(wire.CodeInvalid, field, format, args...)
}

func (k *checker) refuse(code wire.Code, field, format string, args ...any) {
	k.problems = append(k.problems, failField(code, field, format, args...))
}

var jsonSpelling = strings.NewReplacer("allow_private", "allowPrivate", "all_feeds", "allFeeds", "content_type", "contentType")

// err returns the first problem, for the API, and forgets them all.
func (k *checker) err() error {
	if len(k.problems) == 0 {
		return nil
	}
	first := k.problems[0]
	first.Field, k.problems = jsonSpelling.Replace(first.Field), nil
	return first
}

// forgive drops a kind of problem, for a field that an update leaves as it
// was, so that a rule made stricter since does not block other changes.
func (k *checker) forgive(code wire.Code) {
	k.problems = slices.DeleteFunc(k.problems, func(p *wire.Error) bool { return p.Code == code })
}

// fold returns the form in which names, tags and enumerations are compared.
func fold(s string) string { return strings.ToLower(text.Line(s)) }

// name may return "", for which the caller makes a name.
func (k *checker) name(name string) string {
	name = text.Line(name)
	switch {
	case utf8.RuneCountInString(name) > maxName:
		k.invalid("name", "a name may have at most %d characters", maxName)
	case isID(name):
		k.invalid("name", "a name of only digits would be taken for an id; add a letter")
	case strings.Contains(name, "/"), name == ".", name == "..":
		k.invalid("name", "a name is used in paths, so it cannot hold a slash or be only dots")
	}
	return name
}

func (k *checker) permit(private, webhook bool) netguard.Permit {
	return netguard.Permit{Admin: k.userID == store.AdminID, Private: private, Webhook: webhook}
}

func (k *checker) private(allow bool) {
	if allow && k.userID != store.AdminID {
		k.refuse(wire.CodeForbidden, "allow_private",
			"only admin may allow private addresses; ask the operator to list the range in users.allow_networks")
	}
}

func (k *checker) url(raw string, p netguard.Permit) string {
	k.private(p.Private)
	raw = strings.TrimSpace(raw)
	switch {
	case raw == "":
		k.invalid("url", "a URL is needed, such as https://example.org/path")
	case len(raw) > maxURL:
		k.invalid("url", "a URL may have at most %d bytes", maxURL)
	case strings.Contains(raw, redact.Mask):
		k.invalid("url", "the URL holds %s in place of a secret; give the whole of it", redact.Mask)
	default:
		k.guard(k.rules.CheckURL(p, raw))
	}
	// Another case of scheme or host is the same URL, and must conflict with it.
	if u, err := url.Parse(raw); err == nil && (!strings.HasPrefix(raw, u.Scheme) || u.Host != strings.ToLower(u.Host)) {
		u.Host = strings.ToLower(u.Host)
		return u.String()
	}
	return raw
}

func (k *checker) guard(err error) {
	if _, blocked := errors.AsType[*netguard.BlockedError](err); blocked {
		k.refuse(wire.CodeBlockedAddress, "url", "%v", err)
	} else if err != nil {
		k.invalid("url", "%v", err)
	}
}

// vet returns the first problem or, without any, judges the addresses that
// the URL's host has now. It alone uses the network.
func (k *checker) vet(ctx context.Context, rawURL string, p netguard.Permit) error {
	if len(k.problems) == 0 {
		k.guard(k.rules.Vet(ctx, p, rawURL))
	}
	return k.err()
}

func (k *checker) tag(field, tag string) string {
	tag = text.Line(tag)
	if utf8.RuneCountInString(tag) > opml.MaxTag || strings.Contains(tag, ",") || strings.HasPrefix(tag, "/") {
		k.invalid(field, "a tag may have at most %d characters, no comma, and no slash at its start", opml.MaxTag)
	}
	return tag
}

func (k *checker) tags(in []string) []string {
	var tags []string
	seen := map[string]bool{"": true}
	for i, tag := range in {
		if tag = k.tag(index("tags", i), tag); !seen[fold(tag)] {
			seen[fold(tag)] = true
			tags = append(tags, tag)
		}
	}
	if len(tags) > maxTags {
		k.invalid("tags", "there may be at most %d tags", maxTags)
	}
	return tags
}

func (k *checker) headers(in map[string]string) map[string]string {
	if len(in) > maxHeaders {
		k.invalid("headers", "there may be at most %d headers", maxHeaders)
		return nil
	}
	if len(in) == 0 {
		return nil
	}
	headers := map[string]string{}
	for _, given := range slices.Sorted(maps.Keys(in)) {
		name, field := headerName(given), "headers."+given
		value := k.secret(field, strings.TrimSpace(in[given]))
		_, repeated := headers[name]
		switch {
		case !httpguts.ValidHeaderFieldName(name) || len(name) > maxName:
			// It is not shown, since it may be a whole line with its token.
			k.invalid("headers", "a header's name must be one word such as X-Api-Key, with its value given apart")
		case !httpguts.ValidHeaderFieldValue(value):
			k.invalid(field, "the value of %s must be one line without control characters", name)
		case slices.Contains(ownHeaders, name):
			k.invalid(field, "feedlatch sets the header %s itself; leave it out", name)
		case repeated:
			k.invalid(field, "the header %s is given twice", name)
		}
		headers[name] = value
	}
	return headers
}

func headerName(given string) string { return http.CanonicalHeaderKey(strings.TrimSpace(given)) }

// secret checks a value that replies mask.
func (k *checker) secret(field, value string) string {
	if value == redact.Mask {
		k.invalid(field, "%s stands for a secret, but none is stored here; give the real value", redact.Mask)
	}
	return k.value(field, value)
}

func (k *checker) value(field, value string) string {
	if len(value) > maxValue {
		k.invalid(field, "the value may have at most %d bytes", maxValue)
	}
	return value
}

func (k *checker) schedule(schedule string) string {
	if schedule = text.Line(schedule); schedule == "" {
		return ""
	}
	// Finding a cron schedule's shortest gap is slow, and many feeds share one.
	err, known := k.schedules[schedule]
	if !known {
		var shortest time.Duration
		if shortest, err = poller.CheckSchedule(schedule); err == nil && shortest < k.minSchedule {
			err = fail(wire.CodeQuota, "a feed may be polled at most every %v; choose a slower schedule", wire.Duration(k.minSchedule))
		}
		if k.schedules == nil {
			k.schedules = map[string]error{}
		}
		k.schedules[schedule] = err
	}
	if quota, ok := errors.AsType[*wire.Error](err); ok {
		k.refuse(quota.Code, "schedule", "%v", err)
	} else if err != nil {
		k.invalid("schedule", "%v", err)
	}
	return schedule
}

func (k *checker) feed(in wire.FeedInput) store.Feed {
	f := store.Feed{
		UserID:       k.userID,
		Name:         k.name(in.Name),
		URL:          k.url(withoutFeedScheme(in.URL), k.permit(in.AllowPrivate, false)),
		Schedule:     k.schedule(in.Schedule),
		Tags:         k.tags(in.Tags),
		Backfill:     in.Backfill,
		Headers:      k.headers(in.Headers),
		Username:     k.value("username", strings.TrimSpace(in.Username)),
		Password:     k.secret("password", in.Password),
		AllowPrivate: in.AllowPrivate,
	}
	if f.Backfill < 0 {
		k.invalid("backfill", "backfill is how many entries the first poll announces, so it cannot be negative")
	}
	if strings.Contains(f.Username, ":") {
		k.invalid("username", "a username cannot hold a colon; give the password apart")
	}
	switch fold(in.Identity) {
	case "", identityAuto:
	case identityGUID:
		f.ByGUID = true
	default:
		k.invalid("identity", "the identity %s is unknown; write auto or guid", quote(in.Identity))
	}
	return f
}

// withoutFeedScheme respells the feed: addresses that old readers export.
func withoutFeedScheme(raw string) string {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(raw), ":")
	switch {
	case !strings.EqualFold(scheme, "feed"):
		return raw
	case strings.HasPrefix(rest, "//"):
		return "http:" + rest
	}
	return rest
}

func index(field string, i int) string { return fmt.Sprintf("%s[%d]", field, i) }
