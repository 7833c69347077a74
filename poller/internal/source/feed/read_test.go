package feed

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/feedlatch/feedlatch/internal/lib/feedguess"
	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/store/model"
)

const feedURL = "https://ann:hunter2@example.org/news/feed.xml?token=hunter2"

var testBase, _ = url.Parse(feedURL)

func rssItem(fields string) string { return channel("<item>" + fields + "</item>") }

func atomEntry(fields string) string {
	return `<feed xmlns="http://www.w3.org/2005/Atom" xmlns:media="http://search.yahoo.com/mrss/"><entry>` + fields + `</entry></feed>`
}

func jsonItem(fields string) string {
	return `{"version": "https://jsonfeed.org/version/1.1", "items": [{` + fields + `}]}`
}

func readOne(t *testing.T, document string) model.Entry {
	t.Helper()
	doc, err := read([]byte(document), feedURL)
	check(t, err)
	equal(t, "entries", len(doc.Entries), 1)
	return doc.Entries[0]
}

func TestTitles(t *testing.T) {
	long := strings.Repeat("seaweed ", 20)
	for document, want := range map[string]string{
		rssItem(`<title>Vec&lt;T&gt; &amp; the &lt;dialog&gt; element</title>`):                "Vec<T> & the <dialog> element",
		rssItem(`<title>&lt;b&gt;Vec&lt;T&gt;&lt;/b&gt; is x&lt;y</title>`):                    "Vec<T> is x<y",
		rssItem(`<title>3 < 5 ]]> 4</title>`):                                                  "3 < 5 ]]> 4",
		rssItem("<title>\r\n One&lt;br/&gt;two\t&amp;notes; &amp;copy=2</title>"):              "One two &notes; &copy=2",
		rssItem("<title>a&#11;b&#0;c&#xFFFE;d\x08e\uFFFFf\u202eg</title>"):                     "abcdefg",
		rssItem(`<description>&lt;p&gt;One&lt;/p&gt;&lt;p&gt;two's</description>`):             "One two's",
		rssItem(`<description><![CDATA[<style>p{}</style>Shown]]></description>`):              "Shown",
		rssItem(`<description>` + long + `</description>`):                                     long[:79] + "…",
		rssItem(`<description>x` + long + `</description>`):                                    "x" + long[:71] + "…",
		rssItem(`<description>` + strings.Repeat("海", 81) + `</description>`):                  strings.Repeat("海", 79) + "…",
		atomEntry(`<title type="text">&lt;b&gt;Bold&lt;/b&gt; or &amp;amp;</title>`):           "<b>Bold</b> or &amp;",
		atomEntry(`<title type="html">Vec&amp;lt;T&amp;gt;</title>`):                           "Vec<T>",
		atomEntry(`<title type="html"><![CDATA[<i>A</i> &amp; B]]></title>`):                   "A & B",
		atomEntry(`<title>A &amp;amp; B</title><media:title type="text"/>`):                    "A & B",
		jsonItem(`"title": "<b>Bold</b> &amp; plain"`):                                         "<b>Bold</b> &amp; plain",
		jsonItem(`"content_text": "if a<b then c>d"`):                                          "if a<b then c>d",
		"\uFEFF\n\n<?xml version='1.0'?><!-- <html> -->" + rssItem(`<title>T</title>`):         "T",
		`<?xml version="1.0" encoding="utf-16"?>` + rssItem(`<title>Café</title>`):             "Café",
		`<?xml version="1.0" encoding="KOI8-R"?>` + rssItem("<title>\xf0\xcf\xd2\xd4</title>"): "Порт",
		rssItem(`<title>T</title>`) + "<!-- cached --> <b>Warning":                             "T",
		`<!DOCTYPE rss PUBLIC "-//Netscape Communications//DTD RSS 0.91//EN" "rss-0.91.dtd" [<!ENTITY x "y">]>` +
			`<rss version="0.91"><channel><item><title>Caf&eacute;</title></item></channel></rss>`: "Café",
		`<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://my.netscape.com/rdf/simple/0.9/">` +
			`<channel/><item><title>Ninety</title></item></rdf:RDF>`: "Ninety",
		`<a:feed xmlns:a="http://www.w3.org/2005/Atom"><a:entry><a:title>Prefixed</a:title></a:entry></a:feed>`: "Prefixed",
	} {
		equal(t, document, readOne(t, document).Title, want)
	}
}

func TestCharsets(t *testing.T) {
	document := rssItem("<title>Café</title>")
	latin := strings.Replace(document, "é", "\xe9", 1)
	bigEndian, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(document)
	unmarked, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(document)
	for _, c := range []struct{ name, body, contentType string }{
		{"no label, and ASCII at first", "<!--" + strings.Repeat(" ", 2000) + "-->" + document, ""},
		{"the header's", latin, `text/xml; Charset="latin1"`},
		{"given twice", latin, "text/xml; charset=iso-8859-1; charset=iso-8859-1"},
		{"nonsense in the header", document, "application/octet-stream; charset=binary"},
		{"declared, and decoded once", `<?xml version="1.0" encoding="ISO-8859-1"?>` + latin, "text/xml"},
		{"the header over the declaration", `<?xml version="1.0" encoding="KOI8-R"?>` + document, "text/xml; charset=utf-8"},
		{"a header that somebody chose", `<?xml version="1.0" encoding="UTF-8"?>` + latin, "text/xml; charset=windows-1252"},
		{"a server's default", `<?xml version="1.0" encoding="UTF-8"?>` + document, "text/xml; charset=ISO-8859-1"},
		{"another default", `<?xml version="1.0" encoding="UTF-8"?>` + document, "text/xml; charset=us-ascii"},
		{"JSON is UTF-8", " " + jsonItem(`"title": "Café"`), "application/json; charset=ISO-8859-1"},
		{"the mark over the declaration", "\uFEFF" + `<?xml version="1.0" encoding="ISO-8859-1"?>` + document, ""},
		{"the mark over the header", bigEndian, "text/xml; charset=latin1"},
		{"UTF-16 by the header", unmarked, "text/xml; charset=utf-16le"},
		{"a mark before JSON", "\uFEFF" + jsonItem(`"title": "Café"`), ""},
	} {
		doc, err := readFeed([]byte(c.body), c.contentType, testBase, nil)
		check(t, err)
		equal(t, c.name, doc.Entry(0).Title, "Café")
	}
	for _, unlabelled := range []string{unmarked, "\x1f\x8b\x08\x00\x00\x00\x00\x00"} {
		_, err := read([]byte(unlabelled), feedURL)
		contains(t, err, "not text as it is labelled")
	}
}

func TestLinks(t *testing.T) {
	for document, want := range map[string]string{
		rssItem(`<link> 77?a=1&b=2 </link>`):                               "https://example.org/news/77?a=1&b=2",
		rssItem(`<link>#77</link>`):                                        "https://example.org/news/feed.xml#77",
		rssItem(`<link>//cdn.example.org/a b</link>`):                      "https://cdn.example.org/a%20b",
		rssItem(`<link>https://example.org/100%/ü</link>`):                 "https://example.org/100%25/ü",
		rssItem(`<link>java&#10;script:alert(1)</link>`):                   "",
		rssItem(`<link>magnet:?xt=urn:btih:1</link>`):                      "magnet:?xt=urn:btih:1",
		rssItem("<guid>\n https://example.org/77 </guid>"):                 "https://example.org/77",
		rssItem(`<guid isPermaLink="false">https://example.org/77</guid>`): "",
		rssItem(`<guid>77</guid>`):                                         "",
		rssItem(`<link xml:base="/a/index.html">77</link>`):                "https://example.org/a/77",
		channel(`<item xml:base="2026/"><link>77</link></item>`):           "https://example.org/news/2026/77",
		atomEntry(`<id>https://example.org/77</id>`):                       "https://example.org/77",
		jsonItem(`"id": 1, "external_url": "/77"`):                         "https://example.org/77",
		atomEntry(`<link rel="replies" href="r"/><link type="application/pdf" href="p"/><link type="text/html" href="h"/>`): "https://example.org/news/h",
	} {
		equal(t, document, readOne(t, document).URL, want)
	}
}

func TestWholeEntries(t *testing.T) {
	published := time.Date(2026, 3, 2, 8, 0, 0, 0, time.UTC)
	for document, want := range map[string]model.Entry{
		rssItem(`<title>Tides</title><guid>77</guid><author>office@example.org (Harbour office)</author>
			<category>sea</category><category>sea</category><pubDate>Mon, 02 Mar 2026 03:00:00 EST</pubDate>
			<description><![CDATA[<p onclick="x()">Now <a href="../77">online</a>: Vec<T></p><script>x()</script><img width="1" src="spy.gif"><img src="chart.png"><a href="javascript:x()">!</a>]]></description>
			<enclosure url="77.mp3" type="audio/mpeg" length="1024"/><media:content url="77.mp3"/><enclosure url="77.pdf" length="?"/>`): {
			GUID: "77", Title: "Tides", Author: "Harbour office", Categories: []string{"sea"}, PublishedAt: published,
			Summary:     "Now online: Vec<T> !",
			ContentHTML: `<p>Now <a href="https://example.org/77">online</a>: Vec&lt;T&gt;</p><img width="1" src="https://example.org/news/spy.gif"><img src="https://example.org/news/chart.png">!`,
			ImageURL:    "https://example.org/news/chart.png",
			Media:       []model.Media{{URL: "https://example.org/news/77.mp3", Type: "audio/mpeg", Length: 1024}, {URL: "https://example.org/news/77.pdf"}},
		},
		atomEntry(`<id>yt:video:1</id><title>Film</title><updated>2026-03-02T09:00:00+01:00</updated><author><name>Ann</name></author>
			<media:group><media:content url="https://example.org/v/1" type="video/mp4"/><media:thumbnail url="/1.jpg"/>
			<media:description>1 &lt; 2` + "\n" + `Next</media:description></media:group>`): {
			GUID: "yt:video:1", Title: "Film", Author: "Ann", PublishedAt: published, Summary: "1 < 2 Next", ContentHTML: "1 &lt; 2<br>Next",
			ImageURL: "https://example.org/1.jpg", Media: []model.Media{{URL: "https://example.org/v/1", Type: "video/mp4"}},
		},
		atomEntry(`<title>Based</title><summary type="text">a &lt;b&gt;</summary>
			<content type="html" xml:base="/2026/post.html">&lt;a href="#note"&gt;1&lt;/a&gt;</content>`): {
			Title: "Based", Summary: "a <b>", ContentHTML: `<a href="https://example.org/2026/post.html#note">1</a>`,
		},
		jsonItem(`"id": 12345678901234567891, "title": "Pod", "date_modified": "2026-03-02T08:00:00Z", "tags": "wrong type",
			"authors": [null, {"name": "Ann (host)"}, {"name": "@bo"}], "content_html": "<p>Hear</p>",
			"attachments": [{"url": "1.mp3", "mime_type": "audio/mpeg", "size_in_bytes": 5, "duration_in_seconds": 1.5}]`): {
			GUID: "12345678901234567891", Title: "Pod", Author: "Ann (host), @bo", PublishedAt: published, Summary: "Hear", ContentHTML: "<p>Hear</p>",
			Media: []model.Media{{URL: "https://example.org/news/1.mp3", Type: "audio/mpeg", Length: 5}},
		},
		jsonItem(`"id": "1", "attachments": [{"url": "/a", "size_in_bytes": "5"}, {"url": "/b", "size_in_bytes": 6.0}, {"url": "/c", "size_in_bytes": "n/a"}]`): {
			GUID:  "1",
			Media: []model.Media{{URL: "https://example.org/a", Length: 5}, {URL: "https://example.org/b", Length: 6}, {URL: "https://example.org/c"}},
		},
		rssItem(`<enclosure url="1.mp3"/>`): {Media: []model.Media{{URL: "https://example.org/news/1.mp3"}}},
		rssItem(`<title>Far</title><pubDate>9999-12-31T23:59:59-05:00</pubDate><author><name>Ann</name><team/></author>`): {Title: "Far", Author: "Ann"},
	} {
		equal(t, document, readOne(t, document), want)
	}
}

func TestLargeContentIsLeftOut(t *testing.T) {
	e := readOne(t, rssItem("<title>"+strings.Repeat("t", 5000)+"</title><description>"+strings.Repeat("word ", source.MaxContent/4)+"</description>"))
	if !e.Truncated || e.ContentHTML != "" || utf8.RuneCountInString(e.Summary) > source.MaxSummary || utf8.RuneCountInString(e.Title) != source.MaxTitle {
		t.Errorf("truncated %v, with %d bytes of HTML, %d of summary and %d of title", e.Truncated, len(e.ContentHTML), len(e.Summary), len(e.Title))
	}
}

func TestSloppyMarkupCostsNoEntry(t *testing.T) {
	const last = "<item><title>last</title></item>"
	for name, document := range map[string]string{
		"a stray end tag":       channel(`<item><description>one</p></description></item>` + last),
		"an unclosed tag":       channel(`<item><description>one<br>two</description></item>` + last),
		"an unquoted attribute": channel(`<item><description><a href=http://x/y>one</a></description></item>` + last),
		"an address":            channel(`<item><title>one</title><author>Ann <ann@example.org></author></item>` + last),
		"an entry in CDATA":     channel(`<item><description><![CDATA[</item><item>]]></description></item>` + last),
		"an entry in a comment": channel(`<item><title>one</title></item><!-- <item><title>no</title></item> -->` + last),
		"no last end tag":       channel(`<item><title>one</title></item><item><title>last</title>`),
		"a foreign item":        channel(`<dc:item/><item><title>one</title></item>` + last),
		"items at two depths":   `<rss><channel><item><title>one</title></item></channel>` + last + `</rss>`,
		"a mistaken namespace":  `<feed xmlns="https://www.w3.org/2005/Atom"><entry><id>1</id></entry><entry><title>last</title></entry></feed>`,
		"a null item":           `{"version": "https://jsonfeed.org/version/1", "items": [{"id": "1"}, null, {"title": "last"}]}`,
	} {
		m := &identity.Memory{}
		for range 2 { // the second time, what was seen is skipped
			doc, err := readFeed([]byte(document), "", testBase, m)
			check(t, err)
			equal(t, name, len(doc.Entries), 2)
			equal(t, name, doc.Entry(1).Title, "last")
			identity.Classify(m, doc.Entries, identity.Policy{}, 1)
		}
	}
}

func TestWhatIsNotAFeed(t *testing.T) {
	namespaces := ""
	for i := range 200 {
		namespaces += fmt.Sprintf(` xmlns:n%d="u"`, i)
	}
	whole := rssOf("a", "b")
	for _, c := range []struct{ body, want string }{
		{"", "is empty"},
		{" \r\n", "is empty"},
		{"Too many requests", "not an RSS, Atom or JSON feed"},
		{`<?xml version="1.0"?><Error><Code>AccessDenied</Code></Error>`, "not an RSS, Atom or JSON feed"},
		{`<rss version="2.0"/>`, "not an RSS, Atom or JSON feed"},
		{"// a comment\n" + jsonItem(`"content_html": "<p>x</p>"`), "not an RSS, Atom or JSON feed"},
		{"```json\n" + jsonItem(`"content_html": "<p>x</p>"`) + "\n```", "not an RSS, Atom or JSON feed"},
		{"Use <b>another</b> address", "not an RSS, Atom or JSON feed"},
		{"Notice: x\n<html><body>Back soon", "HTML page"},
		{channel("<entry><title>lost</title></entry>"), "not where RSS or Atom has them"},
		{channel("<items><item><title>lost</title></item></items>"), "not where RSS or Atom has them"},
		{`<feed><item><title>lost</title></item></feed>`, "not where RSS or Atom has them"},
		{"<!doctype HTML>Back soon", "HTML page"},
		{"<h1>Back soon</h1>", "HTML page"},
		{`{"error": "x"}`, "JSON but not a JSON Feed"},
		{`{"version": "2.1", "error": "x"}`, "JSON but not a JSON Feed"},
		{`[]`, "JSON but not a JSON Feed"},
		{`{"items": [}]`, "malformed"},
		{jsonItem(`"id": "1"`)[:60], "cut off"},
		{whole[:len(whole)-len("</channel></rss>")], "cut off"},
		{channel("<item><title><![CDATA[never ends"), "cut off"},
		{channel(`<item a="<"><title>lost</title></item>`), "start tag is broken"},
		{channel(`<item><title>one</title><item><title>lost</title></item>`), "lacks its end tag"},
		{`<feed><entry xmlns="urn:other"><title>lost</title></entry></feed>`, "not where RSS or Atom has them"},
		{`<?xml version="1.0" encoding="klingon"?>` + whole, `unknown charset "klingon"`},
		{rssItem(strings.Repeat("<dc:a>", 300)), "256 levels"},
		{rssItem(strings.Repeat("<\x01dc:a>", 300)), "256 levels"},
		{jsonItem(`"x": ` + strings.Repeat("[", 300)), "256 levels"},
		{channel(strings.Repeat("<item/>", source.MaxEntries+1)), "50,000 entries"},
		{jsonItem(strings.Repeat("},{", source.MaxEntries)), "50,000 entries"},
		{jsonItem(`"tags": [` + strings.Repeat("0,", source.MaxNodes) + "0]"), "too intricate"},
		{rssItem(strings.Repeat("<b/>", source.MaxNodes)), "too intricate"},
		{rssItem(strings.Repeat("<dc:a"+namespaces+">", 50) + strings.Repeat("<b/>", 5000)), "too intricate"},
	} {
		_, err := read([]byte(c.body), feedURL)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80q: got %v, want an error with %q", c.body, err, c.want)
		}
	}
	for cut := range len(whole) {
		if _, err := read([]byte(whole[:cut]), feedURL); err == nil {
			t.Errorf("%q was read as a feed", whole[:cut])
		}
	}
}

func TestPageNamesItsFeeds(t *testing.T) {
	_, err := read([]byte(`<!DOCTYPE html><html><head><link rel="stylesheet" href="a.css">
		<link rel="alternate" type="application/rss+xml" title="Posts &amp; news" href="rss.xml">
		<LINK REL=alternate TYPE="Application/Atom+XML" HREF="/atom?key=hunter2"/>
		<link rel="alternate" type="application/json" href="/wp-json/">`), feedURL)
	page, ok := errors.AsType[*feedguess.PageError](err)
	if !ok || strings.Contains(err.Error(), "hunter2") {
		t.Fatalf("got %v", err)
	}
	equal(t, "feeds", page.Feeds, []feedguess.Link{{URL: "https://example.org/news/rss.xml", Title: "Posts & news"}, {URL: "https://example.org/atom?key=hunter2"}})
}

func TestReadListsDistinctEntriesNewestFirst(t *testing.T) {
	dated := func(title, date string) string {
		return "<item><title>" + title + "</title><pubDate>" + date + "</pubDate></item>"
	}
	doc, err := read([]byte(channel(dated("a", "2026-01-01")+dated("b", "2026-01-02")+dated("c", "2026-01-02")+dated("a", "2026-01-01")+dated("d", "2026-01-03"))), "")
	check(t, err)
	got := doc.Format + " " + doc.Title + " " + doc.SiteURL + " "
	for _, e := range doc.Entries {
		got += e.Title
	}
	equal(t, "document", got, "rss Harbour https://example.org/ dcba")
}

func addSeeds(f *testing.F) {
	files, _ := filepath.Glob("../../../testdata/cases/[bfjrtux]*/2.*")
	for _, file := range files {
		data, err := os.ReadFile(file)
		check(f, err)
		f.Add(data)
	}
	f.Add([]byte(rssItem(`<description xml:base="a/"><a href=x b='>'>1</p><![CDATA[<img src=y>]]><!-- --></description>`)))
	f.Add([]byte(`<html><base href="/a/"><link type="application/rss+xml" href="b">`))
}

// FuzzRead also holds skipping to its promise: it changes no key, and makes nothing new.
func FuzzRead(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		doc, err := readFeed(data, "", testBase, nil)
		if err != nil {
			if strings.Contains(err.Error(), "gave up") {
				t.Fatal(err)
			}
			return
		}
		for _, e := range doc.Distinct(false) {
			if _, err := json.Marshal(e); err != nil || strings.Contains(e.ContentHTML, "<script") || !utf8.ValidString(e.Title) {
				t.Fatalf("%+v: %v", e, err)
			}
		}
		m, whole := &identity.Memory{}, &identity.Memory{}
		identity.Classify(whole, doc.Entries, identity.Policy{}, 1)
		identity.Classify(m, doc.Entries[:len(doc.Entries)/2], identity.Policy{}, 1)
		again, err := readFeed(data, "", testBase, m)
		check(t, err)
		equal(t, "entries", len(again.Entries), len(doc.Entries))
		for _, v := range identity.Classify(whole, again.Entries, identity.Policy{}, 1).Verdicts {
			if v.Kind != model.VerdictUnchanged && v.Kind != model.VerdictDuplicate {
				t.Fatalf("an entry that came again is %s: %s", v.Kind, v.Reason)
			}
		}
	})
}

func TestUnclosedTagsLeaveNoTrace(t *testing.T) {
	doc, err := read([]byte(rssItem("<title>Vec<T> grows</title><description>one<br>two</description>")), feedURL)
	check(t, err)
	equal(t, "title and summary", []string{doc.Entries[0].Title, doc.Entries[0].Summary}, []string{"Vec<T> grows", "one two"})
}

func TestExtensionsCanGiveTheTitle(t *testing.T) {
	for _, title := range []string{
		`<media:title>Episode 7</media:title>`,
		`<itunes:title xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd">Episode 7</itunes:title>`,
	} {
		doc, err := read([]byte(rssItem(title+"<description>Notes</description>")), feedURL)
		check(t, err)
		equal(t, title, doc.Entries[0].Title, "Episode 7")
	}
}

func TestALinkPostKeepsItsLink(t *testing.T) {
	const link = `<a href="https://other.example/?a=1&amp;b=2"`
	for item, want := range map[string]int{
		`"url": "/77", "external_url": "https://other.example/?a=1&b=2", "content_text": "Worth it."`:                                             1,
		`"url": "/77", "external_url": "https://other.example/?a=1&b=2", "content_html": "<a href=\"https://other.example/?a=1&amp;b=2\">It</a>"`: 1,
		`"external_url": "https://other.example/?a=1&b=2", "content_text": "It is the entry's own link."`:                                         0,
	} {
		equal(t, item, strings.Count(readOne(t, jsonItem(`"id": 1, `+item)).ContentHTML, link), want)
	}
}
