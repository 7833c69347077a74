package config

import (
	"strconv"
	"strings"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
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
