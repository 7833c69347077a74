package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// listed is how many entries a document has. With them it is about 22 KB.
const listed = 20

// A post is one entry of one feed. A feed's are numbered from one.
type post struct{ feed, number int }

// titlePrefix starts each title, which the receiver knows a post by.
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

// appendDocument writes the feed whose newest post is given, with extra text in
// that post. Every URL in it is at origin, so a reader that follows one stays on loopback.
func appendDocument(b []byte, origin string, newest post, extra string) []byte {
	b = appendHead(b, origin, newest.feed, "")
	for n := newest.number; n > newest.number-listed; n-- {
		b = appendItem(b, origin, post{newest.feed, n}, extra)
		extra = ""
	}
	return append(b, documentEnd...)
}

const documentEnd = "</channel></rss>\n"

func appendHead(b []byte, origin string, feed int, attributes string) []byte {
	return fmt.Appendf(b, `<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0"%[4]s><channel>
<title>Feed %[2]d</title><link>%[1]s/</link><description>News of feed %[2]d</description>
<image><url>%[1]s%[3]s</url><title>Feed %[2]d</title><link>%[1]s/</link></image>
`, origin, feed, iconPath, attributes)
}

func appendItem(b []byte, origin string, p post, extra string) []byte {
	pick := p.feed*37 + p.number
	return fmt.Appendf(b, `<item>
<title>%[1]s%[3]d.%[4]d: %[5]s</title>
<link>%[2]s/posts/%[3]d/%[4]d</link>
<guid isPermaLink="false">post-%[3]d-%[4]d</guid>
<pubDate>%[6]s</pubDate>
<category>news</category>
<description><![CDATA[<p>%[7]s.</p>
<p><em>%[5]s</em> &amp; <a href="%[2]s/posts/%[3]d/%[4]d#more">part %[4]d</a>: %[8]s.</p>
<p><img src="/images/%[3]d-%[4]d.png" alt=""> <strong>%[9]s</strong>%[10]s</p>]]></description>
</item>
`, titlePrefix, origin, p.feed, p.number, headlines[pick%len(headlines)],
		firstPublished.Add(time.Duration(p.number)*time.Second).Format(time.RFC1123Z),
		passages[pick%len(passages)], passages[(7*pick+3)%len(passages)], headlines[(pick+500)%len(headlines)], extra)
}
