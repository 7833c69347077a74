package feed

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/store/model"
)

// A publisher acts at random, changing one thing between two polls.
type publisher struct {
	*rand.Rand
	posts               []*simulated
	listed, dropped     []*simulated
	host, build, scheme int
	now                 int64
}

type simulated struct {
	id, titleEdits, textEdits int
	date                      int64
}

func (p *publisher) act() {
	p.now += 3600
	i := p.IntN(len(p.listed))
	switch p.IntN(12) {
	case 0:
		p.listed[i].titleEdits++
	case 1:
		p.listed[i].textEdits++
		p.listed[i].date = p.now
	case 2:
		p.Shuffle(len(p.listed), func(a, b int) { p.listed[a], p.listed[b] = p.listed[b], p.listed[a] })
	case 3:
		if len(p.listed) > 3 {
			p.dropped = append(p.dropped, p.listed[i])
			p.listed = slices.Delete(p.listed, i, i+1)
		}
	case 4:
		p.listed, p.dropped = append(p.listed, p.dropped...), nil
	case 5:
		p.build++
	case 6:
		p.host++
	case 7: // an import into other software
		p.host, p.build, p.scheme = p.host+1, p.build+1, p.scheme+1
		for _, s := range p.listed {
			s.date = p.now
		}
	default:
		p.post()
	}
}

func (p *publisher) post() {
	s := &simulated{id: len(p.posts), date: p.now}
	p.posts, p.listed = append(p.posts, s), slices.Insert(p.listed, 0, s)
	if len(p.listed) > 8 {
		p.listed = p.listed[:8]
	}
}

func (p *publisher) document() []byte {
	var items strings.Builder
	for _, s := range p.listed {
		fmt.Fprintf(&items, `<item><guid>%d-%d</guid><link>https://h%d.example.org/%d/%[2]d</link><title>%[2]d take %[5]d</title>`+
			`<description>Text %[2]d.%[6]d</description><pubDate>%s</pubDate></item>`,
			p.build, s.id, p.host, p.scheme, s.titleEdits, s.textEdits, time.Unix(s.date, 0).UTC().Format(time.RFC3339))
	}
	return []byte(channel(items.String()))
}

func TestEachPostIsAnnouncedOnce(t *testing.T) {
	for seed := range uint64(60) {
		p := &publisher{Rand: rand.New(rand.NewPCG(seed, 0)), now: epoch}
		for range 4 {
			p.post()
		}
		var stored, previous []byte
		announced := map[string]int{}
		poll := func(document []byte) {
			m, err := identity.Unpack(stored)
			check(t, err)
			doc, err := readFeed(document, "", testBase, m)
			check(t, err)
			for _, v := range identity.Classify(m, doc.Entries, identity.Policy{Backfill: 4}, p.now).Verdicts {
				if v.Kind == model.VerdictNew {
					announced[strings.Fields(doc.Entry(v.Index).Title)[0]]++
				}
			}
			stored = m.Pack()
		}
		for range 60 {
			document := p.document()
			if poll(document); previous != nil && p.IntN(5) == 0 {
				poll(previous) // a stale cache
			}
			previous = document
			p.act()
		}
		poll(p.document())
		for _, s := range p.posts {
			equal(t, fmt.Sprintf("seed %d: announcements of post %d", seed, s.id), announced[fmt.Sprint(s.id)], 1)
		}
	}
}
