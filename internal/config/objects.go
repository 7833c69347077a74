package config

import (
	"crypto/tls"
	"errors"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

func (d *decoder) objects(f file, rules netguard.Rules) (o *Objects, warnings []string) {
	webhooks := make([]wire.WebhookInput, len(f.Webhooks))
	for i, w := range f.Webhooks {
		webhooks[i] = w.WebhookInput
		webhooks[i].Secret = d.secret("webhooks["+strconv.Itoa(i)+"]", w)
	}
	o = &Objects{}
	feedUnnamed := false
	for i, in := range f.Feeds {
		feedUnnamed = feedUnnamed || in.Name == "" && d.unset["feeds["+strconv.Itoa(i)+"].url"]
	}
	var problems []validate.Problem
	o.Feeds, o.Webhooks, problems = validate.File(rules, f.Feeds, webhooks)
	for i := range o.Feeds {
		o.Feeds[i].Listing.Variables = d.secretVariables["feeds["+strconv.Itoa(i)+"]"]
	}
	for i := range o.Webhooks {
		o.Webhooks[i].Listing.Variables = d.secretVariables["webhooks["+strconv.Itoa(i)+"]"]
	}
	for _, p := range problems {
		if p.Warning {
			warnings = append(warnings, d.problem(p.Path, p.Message).in(d.path))
		} else if !d.undecided(p.Path, feedUnnamed) {
			d.fail(p.Path, "%s", p.Message)
		}
	}
	return o, append(warnings, d.addTLS(f, o)...)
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
		secret, err = readText(d.resolve(*w.SecretFile))
		if err != nil && !d.faulty[key] {
			d.failUnreachable(key, unreadable(err))
		}
	default:
		return ""
	}
	secret = strings.TrimSpace(secret)
	if secret == "" {
		d.fail(key, "the secret is empty; give one, or remove the key to have one generated")
	}
	return secret
}

// tlsChecks are what reading the files has found so far.
type tlsChecks struct {
	errors   map[model.TLS]error // an anchor may give the same settings to thousands
	warnings []string
}

// addTLS gives the feeds and webhooks their TLS settings, which only the file can.
func (d *decoder) addTLS(f file, o *Objects) (warnings []string) {
	checked := &tlsChecks{errors: map[model.TLS]error{}}
	for i, in := range f.Feeds {
		o.Feeds[i].TLS = d.clientTLS("feeds["+strconv.Itoa(i)+"].tls", in.TLS, checked)
	}
	for i, in := range f.Webhooks {
		o.Webhooks[i].TLS = d.clientTLS("webhooks["+strconv.Itoa(i)+"].tls", in.TLS, checked)
	}
	return checked.warnings
}

func (d *decoder) clientTLS(key string, in *wire.TLS, checked *tlsChecks) *model.TLS {
	if in == nil || *in == (wire.TLS{}) || d.faulty[key+".ca_file"] || d.faulty[key+".cert_file"] || d.faulty[key+".key_file"] {
		return nil
	}
	if (in.CertFile == "") != (in.KeyFile == "") {
		d.fail(key, "give both cert_file and key_file; they may name the same file")
		return nil
	}
	settings := model.TLS{CAFile: d.absolute(in.CAFile), CertFile: d.absolute(in.CertFile), KeyFile: d.absolute(in.KeyFile), Legacy: in.Legacy}
	err, known := checked.errors[settings]
	if !known {
		var config *tls.Config
		config, err = netguard.TLS(settings).Config()
		checked.errors[settings] = err
		if message := outOfDate(config, time.Now()); message != "" {
			checked.warnings = append(checked.warnings, d.problem(key+".cert_file", message).in(d.path))
		}
	}
	if file, ok := errors.AsType[*netguard.FileError](err); ok {
		key, message := key+"."+file.Key, file.Err.Error()+"; "+file.Remedy
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			d.failUnreachable(key, message)
		} else {
			d.fail(key, "%s", message)
		}
	}
	return &settings
}

// outOfDate says why servers will refuse the client certificate at that time, or
// returns "". It is no error, which would keep a restarted daemon from all its other feeds.
func outOfDate(config *tls.Config, now time.Time) string {
	if config == nil || config.GetClientCertificate == nil {
		return ""
	}
	pair, err := config.GetClientCertificate(nil)
	switch {
	case err != nil || pair.Leaf == nil:
		return ""
	case now.After(pair.Leaf.NotAfter):
		return "the certificate expired at " + pair.Leaf.NotAfter.Format(time.RFC3339) + "; renew it, and reload"
	case now.Before(pair.Leaf.NotBefore):
		return "the certificate is not valid before " + pair.Leaf.NotBefore.Format(time.RFC3339) + "; check this machine's clock"
	}
	return ""
}

// absolute is resolve for a path that is stored, and so outlives the working directory.
func (d *decoder) absolute(path string) string {
	if path == "" {
		return ""
	}
	path = d.resolve(path)
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}
