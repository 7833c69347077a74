package feed

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// Left to itself, gofeed reads each of these otherwise, or not at all.
func TestWhatGofeedWouldMisread(t *testing.T) {
	const cdn = "https://cdn.example.org/"
	day := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		document string
		want     model.Entry
	}{
		"an id that is no URL":   {atomEntry(`<id>Tag:Ebb über #é</id>`), model.Entry{GUID: "Tag:Ebb über #é"}},
		"an id with spaces":      {atomEntry(`<id>notice 7</id>`), model.Entry{GUID: "notice 7"}},
		"an href's spelling":     {atomEntry(`<link href="` + cdn + `ü#é"/>`), model.Entry{URL: cdn + "ü#é"}},
		"a bare ampersand":       {rssItem(`<link>` + cdn + `?a&copy=2&amp;b</link>`), model.Entry{URL: cdn + "?a&copy=2&b"}},
		"an empty reference":     {rssItem(`<description>a &#x; b</description>`), model.Entry{Title: "a &#x; b", Summary: "a &#x; b", ContentHTML: "a &amp;#x; b"}},
		"an ampersand in a guid": {rssItem(`<guid>a&copy=2&amp;b</guid>`), model.Entry{GUID: "a&copy=2&b"}},
		"rdf:about":              {channel(`<item rdf:about="77"/>`), model.Entry{GUID: "77"}},
		"empty titles":           {rssItem(`<title/><title>One</title><title/>`), model.Entry{Title: "One"}},
		"two titles":             {rssItem(`<title>One</title><title>Two</title>`), model.Entry{Title: "One"}},
		"a foreign title":        {rssItem(`<title xmlns="urn:shop">Oar</title><title>One</title>`), model.Entry{Title: "One"}},
		"an end of CDATA":        {rssItem(`<dc:title><![CDATA[a]]]]><![CDATA[>b]]></dc:title>`), model.Entry{Title: "a]]>b"}},
		"an extension's dash":    {rssItem(`<dc:title>a&#150;b</dc:title>`), model.Entry{Title: "a–b"}},
		"an illegal reference":   {rssItem(`<guid>a&#0000000000000011;b</guid>`), model.Entry{GUID: "ab"}},
		"a reference in another": {rssItem(`<guid>a&#0&#0;0;b</guid>`), model.Entry{GUID: "a\uFFFDb"}},
		"a name beyond XML's":    {rssItem(`<title ሀ="1">One</title><ሀ/>`), model.Entry{Title: "One"}},
		"markup in an extension": {
			rssItem(`<itunes:summary>a <b>b</b></itunes:summary>`),
			model.Entry{Title: "a b", Summary: "a b", ContentHTML: "a <b>b</b>"},
		},
		"the type of the text that counts": {
			atomEntry(`<summary type="text">a</summary><description>&lt;b>b&lt;/b></description>`),
			model.Entry{Title: "b", Summary: "b", ContentHTML: "<b>b</b>"},
		},
		"the first link, though it is text": {atomEntry(`<link>` + cdn + `</link><link href="/b"/>`), model.Entry{URL: cdn}},
		"extensions without their usual prefix": {
			rssItem(`<title xmlns="http://www.itunes.com/dtds/podcast-1.0.dtd">One</title>` +
				`<m:content xmlns:m="http://search.yahoo.com/mrss/" url="` + cdn + `" type="audio/ogg"/>`),
			model.Entry{Title: "One", Media: []model.Media{{URL: cdn, Type: "audio/ogg"}}},
		},
		"Atom's dash in RSS": {rssItem(`<summary>a&#150;b</summary>`), model.Entry{Title: "a–b", Summary: "a–b", ContentHTML: "a–b"}},
		"an id with a type":  {atomEntry(`<id type="uri">a]]&gt;b</id>`), model.Entry{GUID: "a]]>b"}},
		"upper case": {
			rssItem(`<GUID ISPERMALINK="false">` + cdn + `</GUID><DC:DATE>2026-03-02</DC:DATE><ENCLOSURE URL="` + cdn + `"/>`),
			model.Entry{GUID: cdn, PublishedAt: day, Media: []model.Media{{URL: cdn}}},
		},
		"a prefix of the publisher's": {
			`<rss xmlns:c="http://purl.org/rss/1.0/modules/content/"><channel xmlns:a10="http://www.w3.org/2005/Atom">` +
				`<item><c:encoded>a</c:encoded><a10:updated>2026-03-02</a10:updated></item></channel></rss>`,
			model.Entry{Title: "a", Summary: "a", ContentHTML: "a", PublishedAt: day},
		},
		"Atom in RSS": {
			rssItem(`<link rel="replies" href="/r"/><link href="` + cdn + `"/><summary>a</summary><published>2026-03-02</published>` +
				`<category term="t" label="Tides"/><author>Ann</author><author><name>Bo</name></author>`),
			model.Entry{URL: cdn, Title: "a", Summary: "a", ContentHTML: "a", PublishedAt: day, Categories: []string{"Tides"}, Author: "Ann, Bo"},
		},
		"RSS in Atom": {
			atomEntry(`<guid>7</guid><description>a</description><pubDate>2026-03-02</pubDate>` +
				`<category>Tides</category><author>Ann</author><enclosure url="` + cdn + `"/>`),
			model.Entry{
				GUID: "7", Title: "a", Summary: "a", ContentHTML: "a", PublishedAt: day,
				Categories: []string{"Tides"}, Author: "Ann", Media: []model.Media{{URL: cdn}},
			},
		},
		"a title after many of an extension": {rssItem(strings.Repeat("<dc:title>a</dc:title>", 2*maxRepeats) + `<title>One</title>`), model.Entry{Title: "One"}},
		"an unclosed link":                   {rssItem(`<title>One</title><link>/a<description>b</description>`), model.Entry{Title: "One"}},
		"the base of the text that counts": {
			atomEntry(`<summary xml:base="` + cdn + `">a</summary><content type="html">&lt;a href="/b">b&lt;/a></content>`),
			model.Entry{Title: "b", Summary: "a", ContentHTML: `<a href="https://example.org/b">b</a>`},
		},
		"a title after many elements": {rssItem(strings.Repeat("<b/>", 10_000) + `<title>One</title>`), model.Entry{Title: "One"}},
		"JSON of the wrong types": {
			jsonItem(`"attachments": [{"mime_type": 1}], "id": 7, "url": false, "title": "One", "tags": ["Tides", 2026]`),
			model.Entry{GUID: "7", Title: "One", Categories: []string{"Tides"}},
		},
	} {
		got := readOne(t, c.document)
		got.LinkKey = 0
		t.Run(name, func(t *testing.T) { equal(t, "entry", got, c.want) })
	}
}

// gofeed would allocate thousands of times the size of these, or hundreds.
func TestGofeedIsSparedWhatIsCostly(t *testing.T) {
	var namespaces, formatting strings.Builder
	for i := range 250 {
		fmt.Fprintf(&namespaces, ` xmlns:n%d="urn:%s"`, i, strings.Repeat("n", 400))
		fmt.Fprintf(&formatting, `<b id="%d">`, i)
	}
	for name, document := range map[string]string{
		"pieces of text":      rssItem(`<dc:title>` + strings.Repeat("<![CDATA[piece]]>", 20_000) + `</dc:title>`),
		"ends of CDATA":       rssItem(`<dc:title>` + strings.Repeat("piece ]]>", 20_000) + `</dc:title>`),
		"a long date":         rssItem(`<pubDate>` + strings.Repeat("1", 200_000) + `</pubDate>`),
		"small elements":      rssItem(strings.Repeat("<dc:url/>", 100_000)),
		"a long base":         channel(`<item xml:base="/` + strings.Repeat("a", 900) + `/">` + strings.Repeat("<link>a</link><enclosure url='a'/>", maxRepeats) + `</item>`),
		"many dates":          rssItem(strings.Repeat("<dc:date>1</dc:date>", 20_000)),
		"namespaces":          `<rss` + namespaces.String() + `>` + strings.Repeat("<item/>", 200) + `</rss>`,
		"reopened formatting": atomEntry(`<content type="xhtml"><p>` + formatting.String() + `</p>` + strings.Repeat("<p>a</p>", 10_000) + `</content>`),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := readFeed([]byte(document), "", testBase, nil)
		runtime.ReadMemStats(&after)
		check(t, err)
		const fixed = 512 << 10 // which the race detector adds to even a small document
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > uint64(fixed+100*len(document)) {
			t.Errorf("%s: allocated %d bytes for a body of %d", name, allocated, len(document))
		}
	}
}

// An entry that gofeed refused would be lost without a word.
func FuzzGofeedTakesWhatIsMended(f *testing.F) {
	f.Add(`<title a=b xmlns:c="d">&#&#11;11; ]]> <br></title><c:e f='"'>&#XFFFE;</c:e><link href="&#X0;"/>`)
	f.Add(`<content type="xhtml"><div><![CDATA[<]]></div></content><author><name>&</name></author><id>]]></id>`)
	f.Fuzz(func(t *testing.T, fields string) {
		for _, feed := range []*xmlFeed{{}, {atom: true}} {
			data := dropIllegal([]byte("<item>" + fields))
			m := feed.newMender(newExpander(nil, data))
			m.mendEntry(data, scope{base: testBase})
			if _, err := feed.parse(m); err != nil {
				t.Fatalf("%s: %v", m.out.String(), err)
			}
		}
	})
}
