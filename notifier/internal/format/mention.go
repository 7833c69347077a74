package format

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/store/model"
)

const maxMentions = 20

// mentions returns whom a message pings, each once and as write spells it: the
// one that the named option has for every message, and those whose rules matched.
func (d draft) mentions(option string, write func(who string) string) []string {
	var written []string
	for _, who := range append([]string{optionOf(d.webhook, option)}, d.Mentions...) {
		if who != "" && !slices.Contains(written, write(who)) {
			written = append(written, write(who))
		}
	}
	return written
}

// mentionPrefix is the mentions of a format whose option is "mention", to start a line with.
func (d draft) mentionPrefix(write func(who string) string) string {
	return strings.Join(append(d.mentions("mention", write), ""), " ")
}

// ownMentions returns whom the owner's own words name in a message, each once, for a
// service that pings only those who are listed beside it. The pattern's first group is
// the name. It must be in the webhook's text too, so that no value from a feed can complete one.
func (d draft) ownMentions(pattern *regexp.Regexp, marked string) []string {
	namesIn := func(s string) (names []string) {
		for _, found := range pattern.FindAllStringSubmatch(s, -1) {
			names = append(names, found[1])
		}
		slices.Sort(names)
		return slices.Compact(names)
	}
	written := namesIn(d.webhook.Text)
	return slices.DeleteFunc(namesIn(marked), func(who string) bool { return !slices.Contains(written, who) })
}

// atName writes a mention for the services in which that is "@name".
func atName(who string) string { return "@" + strings.TrimPrefix(who, "@") }

// checkMentions checks whom the mentions name. Their rules are not its concern.
func (p *problems) checkMentions(f *Format, w model.Webhook) {
	switch {
	case len(w.Mentions) == 0:
	case f.mention == nil:
		p.addf("mentions", "format %s cannot mention anyone; mentions are for %s", f.name, namesWith(func(f *Format) bool { return f.mention != nil }))
	case len(w.Mentions) > maxMentions:
		p.addf("mentions", "there are %d mentions, and the limit is %d; join some rules as /one|two/", len(w.Mentions), maxMentions)
	default:
		for i, mention := range w.Mentions {
			if !f.mention.accepts(mention.Who) {
				p.addf(fmt.Sprintf("mentions[%d].mention", i), "mention must be %s", f.mention.wants)
			}
		}
	}
}
