package sitemap

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/internal/lib/feedguess"
	"github.com/feedlatch/feedlatch/poller/internal/source"
)

func reply(body string) source.Reply {
	return source.Reply{Body: []byte(body), URL: &url.URL{Scheme: "https", Host: "example.org", Path: "/sitemap.xml"}}
}

func TestEntries(t *testing.T) {
	const body = "\uFEFF\r\n" + `<?xml version="1.0"?><?xml-stylesheet href="s.xsl"?><!-- made by a plugin -->
		<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:n="http://www.google.com/schemas/sitemap-news/0.9">
		<url><image:image><image:loc>/pier.jpg</image:loc><image:title>A pier</image:title></image:image>
			<loc>
				https://example.org/find?a=1&amp;b=2&copy=3
			</loc><lastmod>2026-11-01</lastmod></url>
		<url><lastmod>2026-11-03</lastmod></url>
		<url><loc><![CDATA[/tides]]></loc><xhtml:link rel="alternate" href="/de/tiden"/><lastmod>2026-11-02</lastmod>
			<n:news><n:publication><n:name>Harbour</n:name></n:publication>
			<n:publication_date>2026-10-30T08:00+01:00</n:publication_date><n:title>Tides &amp; times</n:title></n:news></url>
		</urlset>`
	if !(Source{}).Matches(reply(body)) {
		t.Fatal("it is not taken for a sitemap")
	}
	o, err := Source{}.Outline(reply(body))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for i := range o.Raws {
		p := o.Read(i)
		got = append(got, strings.Join([]string{p.Link, p.Title, p.Published.Format(time.DateTime), p.Image}, "|"))
	}
	want := []string{
		"https://example.org/tides|Tides & times|2026-10-30 07:00:00|",
		"https://example.org/find?a=1&b=2&copy=3||0001-01-01 00:00:00|https://example.org/pier.jpg",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAFeedThatSpeaksOfSitemapsIsNone(t *testing.T) {
	if (Source{}).Matches(reply(`<rss><channel><title><![CDATA[<urlset> explained]]></title></channel></rss>`)) {
		t.Error("it is taken for a sitemap")
	}
}

func TestAPartOfASitemapIsNotTakenForAllOfIt(t *testing.T) {
	const row = "<url><loc>https://example.org/a</loc></url>"
	for body, want := range map[string]string{
		"<urlset>" + row: source.ErrCutOff.Error(),
		"<urlset>" + row + "</url>" + row + "</urlset>":           "malformed",
		"<urlset>" + strings.Repeat(row, maxRows+1) + "</urlset>": errTooMany.Error(),
		"<urlset>" + strings.Repeat("<url>", 5000):                source.ErrTooDeep.Error(),
		"<sitemapindex></sitemapindex>":                           "lists none",
	} {
		if _, err := (Source{}).Outline(reply(body)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.60s: got %v, want %q", body, err, want)
		}
	}
}

func TestAnIndexOffersItsSitemaps(t *testing.T) {
	_, err := Source{}.Outline(reply(`<sitemapindex><sitemap><loc>/pages.xml</loc></sitemap>
		<sitemap><loc>https://example.org/posts.xml.gz</loc><lastmod>2026-11-02</lastmod></sitemap></sitemapindex>`))
	got, _ := errors.AsType[*feedguess.IndexError](err)
	want := &feedguess.IndexError{Count: 2, Sitemaps: []feedguess.Link{
		{URL: "https://example.org/posts.xml.gz", Title: "Sitemap, modified 2026-11-02"},
		{URL: "https://example.org/pages.xml", Title: "Sitemap"},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
