package format

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/feedlatch/feedlatch/internal/lib/signature"
	"github.com/feedlatch/feedlatch/store/model"
)

// A Problem is something wrong with one of a webhook's settings.
type Problem struct {
	Field   string // as in the configuration file, such as "options.priority" or "include[2]"
	Message string // holds no secret
}

// Check returns what is wrong with a webhook's format, options, template
// and secret, and with what its format needs of the URL and headers.
// Whether the URL may be reached is not its concern.
func Check(w model.Webhook) []Problem {
	var found problems
	if f := named(w.Format); f == nil {
		found.add("format", errUnknownFormat(w.Format))
	} else {
		found.checkFormat(f, w)
	}
	if w.Secret != strings.TrimSpace(w.Secret) {
		found.addf("secret", "the secret starts or ends with a space or line break, which a receiver's copy is unlikely to have; remove it")
	} else if w.SecretGiven && w.Secret == "" {
		found.addf("secret", "the secret is empty; give one, or leave it out to have one generated")
	}
	return found
}

type problems []Problem

func (p *problems) add(field string, err error) {
	if err != nil {
		*p = append(*p, Problem{field, err.Error()})
	}
}

func (p *problems) addf(field, format string, args ...any) {
	p.add(field, fmt.Errorf(format, args...))
}

// signedHeaders are set after a webhook's own, by the formats that sign.
var signedHeaders = []string{
	signature.FeedlatchHeader, signature.IDHeader, signature.TimestampHeader, signature.StandardHeader,
	signature.SlashfeedHeader, signature.MinifluxHeader, itemEventHeader, slashfeedEventHeader, minifluxEventHeader,
}

func (p *problems) checkFormat(f *Format, w model.Webhook) {
	if u, err := url.Parse(w.URL); err == nil && f.checkURL != nil {
		p.add("url", f.checkURL(u, w))
	}
	for _, name := range slices.Sorted(maps.Keys(w.Options)) {
		switch o, known := f.options[name]; {
		case len(f.options) == 0:
			p.addf("options."+name, "unknown option %q; format %s has no options", name, f.name)
		case !known:
			p.addf("options."+name, "unknown option %q; format %s has %s",
				name, f.name, strings.Join(slices.Sorted(maps.Keys(f.options)), ", "))
		case !o.accepts(optionOf(w, name)):
			p.addf("options."+name, "%s must be %s", name, o.wants)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(w.Headers)) {
		if slices.Contains(signedHeaders, http.CanonicalHeaderKey(name)) || name != "" && strings.EqualFold(name, f.idHeader) {
			p.addf("headers."+name, "feedlatch sets %s itself; remove it", name)
		}
		if o := f.authorization; o != nil && strings.EqualFold(name, "Authorization") && !o.accepts(strings.TrimSpace(w.Headers[name])) {
			p.addf("headers."+name, "%s must be %s", name, o.wants)
		}
	}
	p.checkMail(f, w)
	p.checkContent(f, w)
	p.checkText(f, w)
	p.checkMentions(f, w)
	p.checkUpdates(f, w)
	if f == &templateFormat {
		p.checkTemplate(w)
		return
	}
	if w.Template != "" {
		p.addf("template", "format %s has a body of its own; set the format to template, or remove the template", f.name)
	}
	if w.Method != "" {
		p.addf("method", "format %s has a method of its own; only format template takes one", f.name)
	}
	if w.ContentType != "" {
		p.addf("content_type", "format %s is always JSON; only format template takes a content type", f.name)
	}
}

// An option is a setting that is particular to a format.
type option struct {
	valid   func() *regexp.Regexp // compiled when it is needed, or every command would start later
	refused *regexp.Regexp        // finds what a valid value must not contain; may be nil
	wants   string                // completes "… must be"
}

func (o option) accepts(value string) bool {
	return o.valid().MatchString(value) && (o.refused == nil || !o.refused.MatchString(value))
}

func optionLike(pattern, wants string) option {
	return option{valid: sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(?:" + pattern + ")$") }), wants: wants}
}

var (
	switchOption = optionLike(`(?i)true|false`, "true or false")
	nameOption   = optionLike(`\P{Cc}{1,64}`, "a name of at most 64 characters")
	imageOption  = optionLike(`https?://[^\s/]+/\S{0,500}`, "the http(s) URL of an image")
)

const bearerToken = `the word Bearer, a space and the access token, as in "Bearer TOKEN"`

func optionIsOn(w model.Webhook, name string) bool {
	return strings.EqualFold(optionOf(w, name), "true")
}

func optionOf(w model.Webhook, name string) string { return strings.TrimSpace(w.Options[name]) }

// optionList returns the parts of an option that commas or spaces separate.
func optionList(w model.Webhook, name string) []string {
	return strings.FieldsFunc(w.Options[name], func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func hasHeader(w model.Webhook, name string) bool {
	for given := range w.Headers {
		if strings.EqualFold(given, name) {
			return true
		}
	}
	return false
}
