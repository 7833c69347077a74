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

	"github.com/feedlatch/feedlatch/internal/lib/mailurl"
	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/lib/timespec"
	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store/model"
)

// A Config is a checked configuration, in the terms of the parts that use it.
type Config struct {
	Path        string // of the file; empty without one
	DataDir     string
	Database    string // the URL of PostgreSQL, with its password; empty for a file in DataDir
	Listen      string
	Certificate *tls.Certificate // nil for plain HTTP
	Log         Log

	Poller   poller.Options
	Notifier notifier.Options
	Rules    netguard.Rules
	Quota    wire.Quota // zero values are the defaults

	PerFeedMetrics bool

	Objects  *Objects // nil where no file was loaded, so that nothing is removed
	Warnings []string

	settings settings
}

// Objects are the feeds and webhooks that the file owns.
type Objects struct {
	Feeds    []model.Feed
	Webhooks []model.Webhook
}

// file is the shape of the YAML file. A zero value stands for the default.
type file struct {
	settings
	Feeds    []wire.FeedInput `yaml:"feeds"`
	Webhooks []webhook        `yaml:"webhooks"`
}

type settings struct {
	DataDir   string `yaml:"data_dir"`
	Database  string `yaml:"database"`
	Listen    string `yaml:"listen"`
	PublicURL string `yaml:"public_url"`
	TLS       struct {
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
		NoProxy   []string `yaml:"no_proxy"`
	} `yaml:"polling"`
	Delivery struct {
		Retries   []positive `yaml:"retries"`
		Timeout   positive   `yaml:"timeout"`
		Retention positive   `yaml:"retention"`
		Proxy     string     `yaml:"proxy"`
		NoProxy   []string   `yaml:"no_proxy"`
	} `yaml:"delivery"`
	SMTP  smtp `yaml:"smtp"`
	Users struct {
		MailDomains       []string  `yaml:"mail_domains"`
		AllowNetworks     []network `yaml:"allow_networks"`
		MaxFeeds          int       `yaml:"max_feeds"`
		MaxWebhooks       int       `yaml:"max_webhooks"`
		MinSchedule       positive  `yaml:"min_schedule"`
		RequestsPerMinute int       `yaml:"requests_per_minute"`
		MaxStorage        wire.Size `yaml:"max_storage"`
	} `yaml:"users"`
	Metrics struct {
		PerFeed bool `yaml:"per_feed"`
	} `yaml:"metrics"`
}

type webhook struct {
	wire.WebhookInput
	Secret     *string `yaml:"secret"`
	SecretFile *string `yaml:"secret_file"`
}

func (s Source) read() (*Config, []Problem) {
	d := newDecoder(s.Path())
	d.emptyIsUnset = s.withoutSecrets
	if s.draft != nil {
		d.surroundings = recordedIn(s.draft, s.withoutSecrets)
	}
	return d.read(s.DataDir)
}

func (d *decoder) read(dataDirFlag string) (*Config, []Problem) {
	var f file
	d.decodeFile(&f)
	c := d.build(f, dataDirFlag)
	c.Database = d.database(f.Database)
	slices.SortStableFunc(d.problems, func(a, b Problem) int { return a.Line - b.Line })
	return c, d.problems
}

func (d *decoder) build(f file, dataDirFlag string) *Config {
	rules := netguard.Rules{AdminNetworks: prefixes(f.AllowNetworks), UserNetworks: prefixes(f.Users.AllowNetworks)}
	c := &Config{
		Path: d.path, Listen: f.Listen, Certificate: d.certificate(f.settings), Log: f.Log, settings: f.settings,
		Poller: poller.Options{
			Schedule: f.Polling.Schedule, PerHost: f.Polling.PerHost, Timeout: time.Duration(f.Polling.Timeout),
			MaxBody: int64(f.Polling.MaxBody), UserAgent: f.Polling.UserAgent, Proxy: f.Polling.Proxy, NoProxy: f.Polling.NoProxy, PublicURL: f.PublicURL,
			AllowNetworks: rules.AdminNetworks, UserNetworks: rules.UserNetworks,
		},
		Notifier: notifier.Options{
			Retries: durations(f.Delivery.Retries), Timeout: time.Duration(f.Delivery.Timeout),
			Retention: time.Duration(f.Delivery.Retention), Proxy: f.Delivery.Proxy, NoProxy: f.Delivery.NoProxy,
			AllowNetworks: rules.AdminNetworks, UserNetworks: rules.UserNetworks,
		},
		Rules:          rules,
		PerFeedMetrics: f.Metrics.PerFeed,
		Quota: wire.Quota{
			MaxFeeds: f.Users.MaxFeeds, MaxWebhooks: f.Users.MaxWebhooks,
			MinSchedule: wire.Duration(f.Users.MinSchedule), RequestsPerMinute: f.Users.RequestsPerMinute, MaxStorage: f.Users.MaxStorage,
		},
	}
	var err error
	c.DataDir, err = dataDir(cmp.Or(dataDirFlag, d.resolve(f.DataDir)))
	if err != nil {
		d.fail("data_dir", "%v", err)
	}
	d.checkSettings(f.settings)
	d.setUpMail(c, f.settings)
	if d.path != "" {
		c.Objects = d.objects(f, c.Rules)
		c.Warnings = d.warnings
	}
	return c
}

func (d *decoder) checkSettings(s settings) {
	if _, port, _ := net.SplitHostPort(s.Listen); s.Listen != "" {
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			d.fail("listen", "write a host and port, such as 127.0.0.1:8686")
		}
	}
	if _, err := weburl.Base(s.PublicURL); err != nil {
		d.fail("public_url", "%v", err)
	} else if s.PublicURL != "" && s.Listen == "" {
		d.fail("public_url", "hubs cannot call back without `listen`; set that too, such as 127.0.0.1:8686 behind a reverse proxy")
	}
	if s.Polling.Schedule != "" {
		if _, err := timespec.ParseSchedule(s.Polling.Schedule); err != nil {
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
	d.checkNoProxy("polling.no_proxy", s.Polling.NoProxy)
	d.checkNoProxy("delivery.no_proxy", s.Delivery.NoProxy)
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

func (d *decoder) checkNoProxy(key string, exceptions []string) {
	for i, exception := range exceptions {
		if _, err := netguard.NewTransports(netguard.Rules{}, "", exception); err != nil {
			d.fail(index(key, i), "%v", err)
		}
	}
}

func (d *decoder) certificate(s settings) *tls.Certificate {
	if d.isDraft || s.TLS.CertFile == "" && s.TLS.KeyFile == "" || d.faulty["tls.cert_file"] || d.faulty["tls.key_file"] {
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

type smtp struct {
	URL  string `yaml:"url"`
	From string `yaml:"from"`
}

// setUpMail checks the settings for mail, and adds them to c.
func (d *decoder) setUpMail(c *Config, s settings) {
	for i, written := range s.Users.MailDomains {
		domain, err := mailurl.Domain(written)
		if err != nil {
			d.fail(index("users.mail_domains", i), "%v", err)
		}
		c.Rules.UserMailDomains = append(c.Rules.UserMailDomains, domain)
	}
	c.Notifier.UserMailDomains = c.Rules.UserMailDomains
	if s.SMTP == (smtp{}) {
		return
	}
	if _, err := mailurl.ParseRelay(s.SMTP.URL); err != nil {
		d.fail("smtp.url", "%v", err)
	}
	if _, _, err := mailurl.Sender(s.SMTP.From); err != nil {
		d.fail("smtp.from", "%v", err)
	}
	c.Rules.HasRelay = true
	c.Notifier.MailRelay, c.Notifier.MailFrom = s.SMTP.URL, s.SMTP.From
}
