package feed

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/poller/internal/identity"
)

const xhtml = `xmlns="http://www.w3.org/1999/xhtml"`

func TestTextIsKeptWhole(t *testing.T) {
	for document, want := range map[string][2]string{ // the summary, and the HTML
		atomEntry(`<summary>For $0&lt;p&lt;1$ and $n=2$ we prove it when $q&gt;2$.</summary>`): {
			"For $0<p<1$ and $n=2$ we prove it when $q>2$.", "For $0&lt;p&lt;1$ and $n=2$ we prove it when $q&gt;2$.",
		},
		atomEntry(`<content>Write &lt;b&gt;so&lt;/b&gt;.</content>`):            {"Write <b>so</b>.", "Write &lt;b&gt;so&lt;/b&gt;."},
		atomEntry(`<summary><![CDATA[<p>No type, but HTML</p>]]></summary>`):    {"No type, but HTML", "<p>No type, but HTML</p>"},
		atomEntry(`<content type="xhtml"><![CDATA[<p>Not XML</p>]]></content>`): {"Not XML", "<p>Not XML</p>"},
		atomEntry(`<content type="xhtml"><div ` + xhtml + `><p>One</p><iframe/><script/><p>two</p></div></content>`): {
			"One two", "<p>One</p><p>two</p>",
		},
		atomEntry(`<content type="xhtml"><div ` + xhtml + `><pre><![CDATA[a<b && c>d]]></pre></div></content>`): {
			"a<b && c>d", "<pre>a&lt;b &amp;&amp; c&gt;d</pre>",
		},
		atomEntry(`<content type="xhtml"><h:div xmlns:h="http://www.w3.org/1999/xhtml">A <h:b>b</h:b></h:div></content>`): {"A b", "A <b>b</b>"},
		atomEntry(`<content type="text/html" mode="base64">PGI+T2xkPC9iPg==</content>`):                                   {"Old", "<b>Old</b>"},
		rssItem(`<description>&lt;![CDATA[&lt;b&gt;Wrapped&lt;/b&gt;]]&gt;</description>`):                                {"Wrapped", "<b>Wrapped</b>"},
		rssItem(`<description><![CDATA[<b>So</b> x<y]]></description>`):                                                   {"So x<y", "<b>So</b> x&lt;y"},
	} {
		e := readOne(t, document)
		equal(t, document, [2]string{e.Summary, e.ContentHTML}, want)
	}
}

func TestAtomTitles(t *testing.T) {
	for title, want := range map[string]string{
		`<title>The &lt;b&gt; and &lt;/b&gt; tags</title>`:                                                            "The <b> and </b> tags",
		`<title type="xhtml"><h:div xmlns:h="http://www.w3.org/1999/xhtml">Less <h:em>is</h:em> &lt;</h:div></title>`: "Less is <",
		`<title><div ` + xhtml + `>No <b>type</b></div></title>`:                                                      "No type",
	} {
		equal(t, title, readOne(t, atomEntry(title)).Title, want)
	}
}

func TestAddressesAreMended(t *testing.T) {
	const dtd = `<!DOCTYPE rss [<?editor a > b ?><!-- it's --><!ENTITY host "example.net"><!ENTITY site 'https://&host;'>]>`
	for document, want := range map[string]string{
		rssItem(`<link>/100%-off%20now</link>`):                "https://example.org/100%25-off%20now",
		rssItem(`<link>www.example.net/a</link>`):              "https://www.example.net/a",
		rssItem(`<link>blog.example.net/a</link>`):             "https://blog.example.net/a",
		rssItem(`<link>index.php/a</link>`):                    "https://example.org/news/index.php/a",
		rssItem(`<link>notes.md</link>`):                       "https://example.org/news/notes.md",
		rssItem(`<link><![CDATA[/a?b=1&amp;c=2]]></link>`):     "https://example.org/a?b=1&c=2",
		rssItem(`<link>/a<?editor mark?>/b</link>`):            "https://example.org/a/b",
		dtd + rssItem(`<link>&site;/a</link>`):                 "https://example.net/a",
		dtd + atomEntry(`<link href="&site;/a?b=1&amp;c=2"/>`): "https://example.net/a?b=1&c=2",
		atomEntry(`<link>/a</link>`):                           "https://example.org/a",
	} {
		equal(t, document, readOne(t, document).URL, want)
	}
}

func TestEntitiesAreBounded(t *testing.T) {
	dtd := `<!DOCTYPE rss [<!ENTITY e0 "wave"><!ENTITY self "&self;&self;"><!ENTITY file SYSTEM "read_test.go">`
	for n := 1; n < 8; n++ {
		dtd += fmt.Sprintf(`<!ENTITY e%d "%s">`, n, strings.Repeat(fmt.Sprintf("&e%d;", n-1), 20))
	}
	e := readOne(t, dtd+"]>"+rssItem(`<title>&file;</title><description>&self; &e7;</description>`))
	equal(t, "an entity that names a file", e.Title, "&file;")
	if !strings.Contains(e.ContentHTML, "wave") || len(e.ContentHTML) > 16<<10 {
		t.Errorf("expanded to %d bytes", len(e.ContentHTML))
	}
}

func TestForeignItemIsNoEntry(t *testing.T) {
	doc, err := read([]byte(channel(`<x:item xmlns:x="urn:shop"><x:title>Oar</x:title></x:item>`)), feedURL)
	check(t, err)
	equal(t, "entries", len(doc.Entries), 0)
}

func TestWhatAnEntryInherits(t *testing.T) {
	e := readOne(t, atomEntry(`<link rel="enclosure" xml:base="https://cdn.example.org/ep/" href="1.mp3"/>
		<source><title>Other</title><author><name>Ann</name></author></source>`))
	equal(t, "author and file", [2]string{e.Author, e.Media[0].URL}, [2]string{"Ann", "https://cdn.example.org/ep/1.mp3"})
}

func TestPictures(t *testing.T) {
	const photo = `<img src="photo.jpg">`
	inText := func(html string) string {
		return rssItem(`<link>/posts/tides/</link><description><![CDATA[` + html + `]]></description>`)
	}
	const cover = `<itunes:image href="/posts/tides/photo.jpg"/>`
	for _, document := range []string{
		inText(photo),
		inText(`<img class="wp-smiley" src="a.png">` + photo),
		inText(`<img alt="🌊" src="1f30a.png">` + photo),
		inText(`<img src="https://secure.gravatar.com/avatar/1">` + photo),
		inText(`<img src="ann.jpg" width="48" height="48">` + photo),
		inText(`<img src="spinner.gif" data-src="photo.jpg">`),
		inText(`<img src="data:image/gif;base64,R0lG" width="1" srcset="small.jpg 640w, photo.jpg 2000w">`),
		inText(`<img src="/blank.gif"><noscript>` + photo + `</noscript>`),
		jsonItem(`"url": "/posts/tides/", "content_html": "<img src=photo.jpg>"`),
		rssItem(`<media:content url="/posts/tides/photo.jpg"/>`),
		rssItem(`<media:content url="/avatars/ann.png" medium="image"/><media:content url="/posts/tides/photo.jpg" medium="image"/>`),
		atomEntry(`<media:group><media:content url="/a.mp4"/><media:content url="/posts/tides/photo.jpg"/></media:group>`),
		rssItem(`<title>a</title><media:thumbnail>/posts/tides/photo.jpg</media:thumbnail>`),
		rssItem(`<title>a</title><image><url>/posts/tides/photo.jpg</url></image>`),
		rssItem(`<title>a</title><itunes:image>/posts/tides/photo.jpg</itunes:image>`),
		channel(`<item><enclosure url="1.mp3" type="audio/mpeg"/></item>` + cover),
	} {
		equal(t, document, readOne(t, document).ImageURL, "https://example.org/posts/tides/photo.jpg")
	}
	equal(t, "a blog's logo is no post's picture", readOne(t, channel(cover+`<item><title>a</title></item>`)).ImageURL, "")
}

func TestBodyIsNotChanged(t *testing.T) {
	document := rssItem("<title>a\x08b &amp; <B>c</B></title>")
	body := []byte(document)
	_, err := read(body, feedURL)
	check(t, err)
	equal(t, "body", string(body), document)
}

// podcast returns a feed of 3 KB an episode.
func podcast(episodes int) []byte {
	var items strings.Builder
	notes := strings.Repeat(`<p>The harbour is open at high tide, and <a href="/tides">the tables</a> say when.</p>`, 32)
	for n := episodes; n > 0; n-- {
		fmt.Fprintf(&items, `<item><title>Episode %[1]d</title><guid>ep-%[1]d</guid><enclosure url="https://example.org/%[1]d.mp3" type="audio/mpeg"/>`+
			`<pubDate>%[2]s</pubDate><description><![CDATA[%[3]s %[1]d]]></description></item>`,
			n, time.Unix(epoch+int64(n), 0).UTC().Format(time.RFC1123Z), notes)
	}
	return []byte(channel(items.String()))
}

func TestOneNewEpisodeCopiesNoDocument(t *testing.T) {
	m := &identity.Memory{}
	doc, err := readFeed(podcast(300), "", testBase, m)
	check(t, err)
	identity.Classify(m, doc.Entries, identity.Policy{}, epoch)

	body := podcast(301)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err = readFeed(body, "", testBase, m)
	runtime.ReadMemStats(&after)
	check(t, err)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > uint64(len(body)/2) {
		t.Errorf("allocated %d bytes for a body of %d", allocated, len(body))
	}
}
