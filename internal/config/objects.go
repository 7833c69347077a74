package config

import (
	"crypto/tls"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

func (d *decoder) objects(f file, rules netguard.Rules) *Objects {
	inputs := make([]wire.WebhookInput, len(f.Webhooks))
	for i, w := range f.Webhooks {
		inputs[i] = w.WebhookInput
		inputs[i].Secret = d.secret(index("webhooks", i), w)
	}
	feedUnnamed := false
	for i, in := range f.Feeds {
		feedUnnamed = feedUnnamed || in.Name == "" && d.unset[index("feeds", i)+".url"]
	}
	feeds, webhooks, problems := validate.File(rules, f.Feeds, inputs)
	for _, p := range problems {
		if feedUnnamed && d.isDraft && feedKey.MatchString(p.Path) {
			p.Message += " A feed whose url needs a secret is known here only if it has a name."
		}
		if p.Warning {
			d.warn(p.Path, p.Message)
		} else if !d.undecided(p.Path, feedUnnamed) {
			d.fail(p.Path, "%s", p.Message)
		}
	}
	// Only the file can give variables and TLS settings.
	for i, in := range f.Feeds {
		feeds[i].Listing.Variables = d.secretVariables[index("feeds", i)]
		feeds[i].TLS = d.clientTLS(index("feeds", i)+".tls", in.TLS)
		feeds[i].Listing.HasUnknown = d.hasUnknown[index("feeds", i)]
	}
	for i, in := range f.Webhooks {
		webhooks[i].Listing.Variables = d.secretVariables[index("webhooks", i)]
		webhooks[i].TLS = d.clientTLS(index("webhooks", i)+".tls", in.TLS)
		webhooks[i].Listing.HasUnknown = d.hasUnknown[index("webhooks", i)]
	}
	return &Objects{feeds, webhooks}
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
		secret, err = d.readSecret(*w.SecretFile, d.resolve(*w.SecretFile))
		if err != nil && d.isDraft {
			return d.unknown(key, "")
		}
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

func (d *decoder) clientTLS(key string, in *wire.TLS) *model.TLS {
	if in == nil || *in == (wire.TLS{}) || !d.isDraft && (d.faulty[key+".ca_file"] || d.faulty[key+".cert_file"] || d.faulty[key+".key_file"]) {
		return nil
	}
	if (in.CertFile == "") != (in.KeyFile == "") {
		d.fail(key, "give both cert_file and key_file; they may name the same file")
		return nil
	}
	settings := model.TLS{CAFile: d.absolute(in.CAFile), CertFile: d.absolute(in.CertFile), KeyFile: d.absolute(in.KeyFile), Legacy: in.Legacy}
	if d.isDraft {
		return &settings
	}
	err, known := d.tlsErrors[settings]
	if !known {
		var config *tls.Config
		config, err = netguard.TLS(settings).Config()
		d.tlsErrors[settings] = err
		if message := outOfDate(config, time.Now()); message != "" {
			d.warn(key+".cert_file", message)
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
