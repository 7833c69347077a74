package config

import (
	"cmp"
	"crypto/tls"
	"errors"
	"io/fs"
	"net"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/text"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store"
)

// A Config is a checked configuration, in the terms of the parts that use it.
type Config struct {
	Path        string // of the file; empty without one
	DataDir     string
	Listen      string
	Certificate *tls.Certificate // nil for plain HTTP
	Log         Log

	Poller   poller.Options
	Notifier notifier.Options
	Admin    admin.Settings

	Objects  *Objects // nil where no file was loaded, so that nothing is removed
	Warnings []string

	settings settings
}

// Objects are the feeds and webhooks that the file owns.
type Objects struct {
	Feeds    []store.Feed
	Webhooks []store.Webhook
}

// file is the shape of the YAML file. A zero value stands for the default.
type file struct {
	settings
	Feeds    []wire.FeedInput `yaml:"feeds"`
	Webhooks []webhook        `yaml:"webhooks"`
}

type settings struct {
	DataDir string `yaml:"data_dir"`
	Listen  string `yaml:"listen"`
	TLS     struct {
		CertFile string `yaml:"cert_file"`
		KeyFile  string `yaml:"key_file"`
	} `yaml:"tls"`
	Log           Log       `yaml:"log"`
	AllowNetworks []network `yaml:"allow_networks"`
	Polling       struct {
		Schedule  string   `yaml:"schedule"`
		PerHost   int      `yaml:"per_host"`
		Timeout   positive `yaml:"timeout"`
		MaxBody   size     `yaml:"max_body"`
		UserAgent string   `yaml:"user_agent"`
		Proxy     string   `yaml:"proxy"`
	} `yaml:"polling"`
	Delivery struct {
		Retries   []positive `yaml:"retries"`
		Timeout   positive   `yaml:"timeout"`
		Retention positive   `yaml:"retention"`
		Proxy     string     `yaml:"proxy"`
	} `yaml:"delivery"`
	Users struct {
		AllowNetworks     []network `yaml:"allow_networks"`
		MaxFeeds          int       `yaml:"max_feeds"`
		MaxWebhooks       int       `yaml:"max_webhooks"`
		MinSchedule       positive  `yaml:"min_schedule"`
		RequestsPerMinute int       `yaml:"requests_per_minute"`
	} `yaml:"users"`
}

type webhook struct {
	wire.WebhookInput
	Secret     *string `yaml:"secret"`
	SecretFile *string `yaml:"secret_file"`
}

func (s Source) read() (*Config, []Problem) {
	d := newDecoder(s.path())
	var f file
	d.decodeFile(&f)
	c := d.build(f, s.DataDir)
	slices.SortStableFunc(d.problems, func(a, b Problem) int { return a.Line - b.Line })
	return c, d.problems
}

func (d *decoder) build(f file, dataDirFlag string) *Config {
	rules := netguard.Rules{AdminNetworks: prefixes(f.AllowNetworks), UserNetworks: prefixes(f.Users.AllowNetworks)}
	c := &Config{
		Path: d.path, Listen: f.Listen, Certificate: d.certificate(f.settings), Log: f.Log, settings: f.settings,
		Poller: poller.Options{
			Schedule: f.Polling.Schedule, PerHost: f.Polling.PerHost, Timeout: time.Duration(f.Polling.Timeout),
			MaxBody: int64(f.Polling.MaxBody), UserAgent: f.Polling.UserAgent, Proxy: f.Polling.Proxy,
			AllowNetworks: rules.AdminNetworks, UserNetworks: rules.UserNetworks,
		},
		Notifier: notifier.Options{
			Retries: durations(f.Delivery.Retries), Timeout: time.Duration(f.Delivery.Timeout),
			Retention: time.Duration(f.Delivery.Retention), Proxy: f.Delivery.Proxy,
			AllowNetworks: rules.AdminNetworks, UserNetworks: rules.UserNetworks,
		},
		Admin: admin.Settings{Rules: rules, ConfigFile: d.path, Quota: wire.Quota{
			MaxFeeds: f.Users.MaxFeeds, MaxWebhooks: f.Users.MaxWebhooks,
			MinSchedule: wire.Duration(f.Users.MinSchedule), RequestsPerMinute: f.Users.RequestsPerMinute,
		}},
	}
	var err error
	if c.DataDir, err = dataDir(cmp.Or(dataDirFlag, d.resolve(f.DataDir))); err != nil {
		d.fail("data_dir", "%v", err)
	}
	d.checkSettings(f.settings)
	if d.path != "" {
		c.Objects, c.Warnings = d.objects(f, rules)
	}
	return c
}

func (d *decoder) checkSettings(s settings) {
	if _, port, _ := net.SplitHostPort(s.Listen); s.Listen != "" {
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			d.fail("listen", "write a host and port, such as 127.0.0.1:8686")
		}
	}
	if s.Polling.Schedule != "" {
		if _, err := poller.CheckSchedule(s.Polling.Schedule); err != nil {
			d.fail("polling.schedule", "%v", err)
		}
	}
	if strings.TrimSpace(s.Polling.UserAgent) != text.Line(s.Polling.UserAgent) {
		d.fail("polling.user_agent", "write it on one line, with single spaces")
	}
	for key, proxy := range map[string]string{"polling.proxy": s.Polling.Proxy, "delivery.proxy": s.Delivery.Proxy} {
		if _, err := netguard.NewTransports(netguard.Rules{}, proxy); err != nil {
			d.fail(key, "%v", err)
		}
	}
	// A zero would be taken for the default, the opposite of what it asks for.
	for key, n := range map[string]int{
		"polling.per_host": s.Polling.PerHost, "users.max_feeds": s.Users.MaxFeeds,
		"users.max_webhooks": s.Users.MaxWebhooks, "users.requests_per_minute": s.Users.RequestsPerMinute,
	} {
		if n == 0 && d.lines[key] != 0 {
			d.fail(key, "write 1 or more, or remove the key for the default")
		}
	}
}

func (d *decoder) certificate(s settings) *tls.Certificate {
	if s.TLS.CertFile == "" && s.TLS.KeyFile == "" || d.faulty["tls.cert_file"] || d.faulty["tls.key_file"] {
		return nil
	}
	if s.TLS.CertFile == "" || s.TLS.KeyFile == "" {
		d.fail("tls", "give both cert_file and key_file")
		return nil
	}
	pair, err := tls.LoadX509KeyPair(d.resolve(s.TLS.CertFile), d.resolve(s.TLS.KeyFile))
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		d.failUnreachable("tls", err.Error()+"; check the path, and that feedlatch may read it")
	} else if err != nil {
		d.fail("tls", "%v; give a PEM certificate and its key", err)
	}
	return &pair
}

func (d *decoder) objects(f file, rules netguard.Rules) (o *Objects, warnings []string) {
	webhooks := make([]admin.FileWebhook, len(f.Webhooks))
	for i, w := range f.Webhooks {
		webhooks[i] = admin.FileWebhook{WebhookInput: w.WebhookInput, Secret: d.secret("webhooks["+strconv.Itoa(i)+"]", w)}
	}
	o = &Objects{}
	var problems []admin.Problem
	o.Feeds, o.Webhooks, problems = admin.BuildFile(rules, f.Feeds, webhooks)
	for _, p := range problems {
		if p.Warning {
			warnings = append(warnings, d.problem(p.Path, p.Message).in(d.path))
		} else {
			d.fail(p.Path, "%s", p.Message)
		}
	}
	return o, warnings
}

func (d *decoder) secret(key string, w webhook) string {
	var secret string
	switch {
	case w.Secret != nil && w.SecretFile != nil:
		d.fail(key+".secret_file", "give secret or secret_file, not both")
		return ""
	case w.Secret != nil:
		key, secret = key+".secret", *w.Secret
	case w.SecretFile != nil:
		var err error
		key += ".secret_file"
		if secret, err = readText(d.resolve(*w.SecretFile)); err != nil && !d.faulty[key] {
			d.failUnreachable(key, unreadable(err))
		}
	default:
		return ""
	}
	if secret = strings.TrimSpace(secret); secret == "" {
		d.fail(key, "the secret is empty; give one, or remove the key to have one generated")
	}
	return secret
}

// Changed returns the keys of the settings in which next differs from c.
func (c *Config) Changed(next *Config) []string {
	return differences("", reflect.ValueOf(c.settings), reflect.ValueOf(next.settings))
}

func differences(key string, a, b reflect.Value) (keys []string) {
	if a.Kind() != reflect.Struct {
		if !reflect.DeepEqual(a.Interface(), b.Interface()) {
			keys = []string{key}
		}
		return keys
	}
	for i := range a.NumField() {
		keys = append(keys, differences(child(key, a.Type().Field(i).Tag.Get("yaml")), a.Field(i), b.Field(i))...)
	}
	return keys
}
