package config

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// Flags are a whole configuration, given on the command line.
type Flags struct {
	Feeds, Webhooks []string // URLs, which may be private
	Schedule        string
	Backfill        int
	AnnounceSince   wire.Moment
	AllowPrivate    bool   // for every URL, and not only for those that need it now
	Secret          string // empty to have one generated
	DataDir         string // empty for one that belongs to these URLs
}

// Load checks the flags as it would a file, and looks up their hosts. The error is an [*Error].
func (f Flags) Load(ctx context.Context) (*Config, error) {
	var in file
	in.Polling.Schedule = f.Schedule
	for _, url := range f.Feeds {
		feed := model.Feed{URL: url, Backfill: f.Backfill, AnnounceSince: model.Moment(f.AnnounceSince)}
		feed.AllowPrivate = f.AllowPrivate || needsPrivate(ctx, url)
		in.Feeds = append(in.Feeds, wire.FeedInput{Feed: feed})
	}
	for _, url := range f.Webhooks {
		var w webhook
		w.URL, w.AllowPrivate = url, f.AllowPrivate || needsPrivate(ctx, url)
		if f.Secret != "" {
			w.Secret = &f.Secret
		}
		in.Webhooks = append(in.Webhooks, w)
	}
	d := newDecoder("")
	dir, err := f.dir()
	if err != nil {
		d.fail("", "%v", err)
	}
	c := d.build(in, dir)
	c.Objects = d.objects(in, c.Rules)
	if len(d.problems) == 0 {
		return c, nil
	}
	for i, p := range d.problems {
		d.problems[i].Key = flagOf(p.Key)
	}
	return nil, &Error{Problems: slices.Compact(d.problems)}
}

func (f Flags) dir() (string, error) {
	if f.DataDir != "" {
		return f.DataDir, nil
	}
	base, err := userDataDir()
	state := stateDirectory()
	if err != nil && state == "" {
		return "", err
	}
	urls := slices.Sorted(slices.Values(slices.Concat(f.Feeds, f.Webhooks)))
	sum := sha256.Sum256([]byte(strings.Join(urls, "\n")))
	return filepath.Join(cmp.Or(state, base), fmt.Sprintf("run-%x", sum[:6])), nil
}

func flagOf(key string) string {
	switch {
	case key == "polling.schedule":
		return "--schedule"
	case strings.HasSuffix(key, ".backfill"):
		return "--backfill"
	case strings.HasSuffix(key, ".announce_since"):
		return "--announce-since"
	case strings.HasSuffix(key, ".secret"):
		return "$FEEDLATCH_SECRET"
	case strings.HasPrefix(key, "feeds"):
		return "--feed"
	case strings.HasPrefix(key, "webhooks"):
		return "--webhook"
	}
	return key
}

// A Secret is the one that a webhook signs with.
type Secret struct {
	Webhook string `json:"webhook"`
	Secret  string `json:"secret"`
}

// GeneratedSecrets returns those that the webhooks get if they turn out to be new.
func (c *Config) GeneratedSecrets() (secrets []Secret) {
	for _, w := range c.Objects.Webhooks {
		if !w.SecretGiven {
			secrets = append(secrets, Secret{w.Name, w.Secret})
		}
	}
	return secrets
}

// needsPrivate reports whether a URL of the command line leads to a
// private address. Any other stays behind the guard, wherever its name or its
// redirects may lead later.
func needsPrivate(ctx context.Context, rawURL string) bool {
	rawURL = strings.TrimSpace(rawURL)
	return hasLocalName(rawURL) || netguard.Rules{}.Vet(ctx, netguard.Permit{Admin: true}, rawURL) != nil
}

// hasLocalName reports whether a URL's host is a name outside the public DNS, such
// as a container's. It may not resolve yet, if the two were started together.
func hasLocalName(rawURL string) bool {
	u, err := url.Parse(rawURL)
	if err != nil {
		return false
	}
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	if net.ParseIP(host) != nil {
		return false
	}
	dot := strings.LastIndex(host, ".")
	if dot < 0 || strings.HasSuffix(host, ".home.arpa") {
		return true
	}
	_, public := publicsuffix.PublicSuffix("name" + host[dot:])
	return !public
}
