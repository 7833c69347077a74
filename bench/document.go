package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// listed is how many entries a document has. With them it is about 22 KB.
const listed = 20

// A post is one entry of one feed. A feed starts with those up to the number listed.
type post struct{ feed, number int }

// titlePrefix starts each title. The receiver knows a post by the numbers after it.
const titlePrefix = "Post "

var (
	firstPublished = time.Now().Add(-24 * time.Hour).UTC()

	headlines = phrases(1021, 6)
	passages  = phrases(1031, 47)
)

// phrases makes up text, since real posts do not repeat one another. It is the same in every run.
func phrases(n, words int) []string {
	const consonants, vowels = "bcdfghklmnprstvw", "aeiou"
	random, all := rand.New(rand.NewPCG(uint64(n), uint64(words))), make([]string, n)
	for i := range all {
		var b []byte
		for range words {
			for range 1 + random.IntN(4) {
				b = append(b, consonants[random.IntN(len(consonants))], vowels[random.IntN(len(vowels))])
			}
			b = append(b, ' ')
		}
		all[i] = strings.TrimSpace(string(b))
	}
	return all
}

// A document appends to b the feed whose newest post is given. Every link in it
// is at origin, so a reader that follows one stays on loopback.
type document func(b []byte, origin string, newest post) []byte

func news(b []byte, origin string, newest post) []byte {
	return appendFeed(b, origin, newest, listed, appendText)
}

// shortAtFirst is news whose first posts have no text, which makes a first poll much quicker.
func shortAtFirst(b []byte, origin string, newest post) []byte {
	return appendFeed(b, origin, newest, listed, func(b []byte, origin string, p post) []byte {
		if p.number <= listed {
			return b
		}
		return appendText(b, origin, p)
	})
}

// bare is a feed of so many entries without text.
func bare(entries int) document {
	return func(b []byte, origin string, newest post) []byte {
		return appendFeed(b, origin, newest, entries, func(b []byte, _ string, _ post) []byte { return b })
	}
}

// withContent is a feed of so many entries, each with the given HTML.
func withContent(entries int, html func(post) string) document {
	return func(b []byte, origin string, newest post) []byte {
		return appendFeed(b, origin, newest, entries, func(b []byte, _ string, p post) []byte {
			b = append(b, "<content:encoded><![CDATA["...)
			b = append(b, html(p)...)
			return append(b, "]]></content:encoded>\n"...)
		})
	}
}

// noise returns paragraphs of random words, which compression shortens only by a quarter.
func noise(size int) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789  "
	var b strings.Builder
	for b.Len() < size {
		b.WriteString("<p>")
		for range min(size, 1000) {
			b.WriteByte(letters[rand.IntN(len(letters))])
		}
		b.WriteString(".</p>")
	}
	return b.String()
}

// repeat returns as many of part as fit in size, and at least one.
func repeat(part string, size int) string { return strings.Repeat(part, max(size/len(part), 1)) }

const (
	pageStart = "<!doctype html>"
	pageType  = "text/html; charset=utf-8"
)

func page(article string) []byte {
	return []byte(pageStart + "<html><head><title>A page</title></head><body><article>" + article + "</article></body></html>")
}

// episodeSize is about how many bytes a podcast has for each episode.
const episodeSize = 5000

func podcast(episodes int) document {
	return func(b []byte, origin string, newest post) []byte {
		return appendFeed(b, origin, newest, episodes, appendEpisode)
	}
}

// appendFeed lists so many entries. appendRest adds what each has besides a title, link, guid and date.
func appendFeed(b []byte, origin string, newest post, entries int, appendRest func([]byte, string, post) []byte) []byte {
	b = fmt.Appendf(b, `<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/"><channel>
<title>Feed %[2]d</title><link>%[1]s/</link><description>News of feed %[2]d</description>
`, origin, newest.feed)
	for i := range entries {
		p := post{newest.feed, newest.number - i}
		b = appendItemStart(b, origin, p)
		b = appendRest(b, origin, p)
		b = append(b, "</item>\n"...)
	}
	return append(b, "</channel></rss>\n"...)
}

// pick gives each post other phrases than its neighbours. An old post's number may be negative.
func (p post) pick(phrases []string, offset int) string {
	return phrases[uint(p.feed*37+p.number+offset)%uint(len(phrases))]
}

func appendItemStart(b []byte, origin string, p post) []byte {
	published := firstPublished.Add(time.Duration(p.number) * time.Second)
	return fmt.Appendf(b, `<item>
<title>%[1]s%[3]d.%[4]d: %[5]s</title>
<link>%[2]s/posts/%[3]d/%[4]d</link>
<guid isPermaLink="false">post-%[3]d-%[4]d</guid>
<pubDate>%[6]s</pubDate>
`, titlePrefix, origin, p.feed, p.number, p.pick(headlines, 0), published.Format(time.RFC1123Z))
}

func appendText(b []byte, origin string, p post) []byte {
	return fmt.Appendf(b, `<category>news</category>
<description><![CDATA[<p>%[4]s.</p>
<p><em>%[5]s</em> &amp; <a href="%[1]s/posts/%[2]d/%[3]d#more">part %[3]d</a>: %[6]s.</p>
<p><img src="/images/%[2]d-%[3]d.png" alt=""> <strong>%[7]s</strong></p>]]></description>
`, origin, p.feed, p.number, p.pick(passages, 0), p.pick(headlines, 0), p.pick(passages, 500), p.pick(headlines, 500))
}

func appendEpisode(b []byte, origin string, p post) []byte {
	var text []string
	for i := range 10 {
		text = append(text, p.pick(passages, 97*i))
	}
	return fmt.Appendf(b, `<enclosure url="%s/audio/%d.mp3" length="48000000" type="audio/mpeg"/>
<description>%s</description>
<content:encoded><![CDATA[<p>%s</p>]]></content:encoded>
`, origin, p.number, strings.Join(text[:6], ". "), strings.Join(text, "</p><p>"))
}
