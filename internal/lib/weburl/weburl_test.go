package weburl

import (
	"testing"
)

func TestWithScheme(t *testing.T) {
	for _, bare := range []string{
		"example.org", "example.org:8443/blog", "example.org?feed=rss", "bücher.example/", "example.xn--p1ai", "localhost:8443", "127.0.0.1:8443", "[::1]",
	} {
		if got := WithScheme(" " + bare + "\n"); got != "https://"+bare {
			t.Errorf("%s became %s", bare, got)
		}
	}
	for _, other := range []string{"http://example.org", "mailto:a@example.org", "blog", "Go 1.26", "1.26", "example.org is down", "/feed.xml"} {
		if got := WithScheme(other); got != other {
			t.Errorf("%s became %s", other, got)
		}
	}
}

func TestComparing(t *testing.T) {
	for _, c := range []struct {
		a, b              string
		sameKey, samePage bool
	}{
		{"https://example.org/feed", "HTTP://WWW.Example.org:80/feed/#top", true, true},
		{"https://example.org/feed", "feed://example.org/feed?utm_source=mail", true, true},
		{"https://xn--bcher-kva.example/caf%C3%A9", "bücher.example/cafe\u0301", true, true},
		{"https://example.org/?a=1&b=x%20y", "example.org?b=x+y&a=1", true, true},
		{"https://example.org/post", "https://example.org/post?ref=chat", false, true},
		{"https://example.org/changes#v1", "https://example.org/changes#v2", true, false},
		{"https://example.org/Post", "https://example.org/post", false, true},
		{"https://ada@example.org/feed", "https://bob@example.org/feed", false, true},
		{"https://example.org/?p=12", "https://example.org/?p=12&ref=chat", false, true},
		{"https://example.org/?p=12", "https://example.org/?p=1", false, false},
		{"https://example.org/?p=12", "https://example.org/", false, false},
		{"https://example.org/post", "https://example.org/post-2", false, false},
		{"https://example.org/feed", "https://example.org:8443/feed", false, false},
		{"https://example.org/feed", "ftp://example.org/feed", false, false},
	} {
		a, _ := Parse(c.a)
		b, _ := Parse(c.b)
		if sameKey, samePage := Key(c.a) == Key(c.b), a.SamePage(b); sameKey != c.sameKey || samePage != c.samePage {
			t.Errorf("%+v: same key %t, same page %t", c, sameKey, samePage)
		}
	}
}

// Stored hashes depend on both lists.
func TestWhichParametersTrack(t *testing.T) {
	const page = "https://example.org/post"
	for _, name := range []string{"utm_source", "UTM_x", "mc_cid", "mc_tc", "fbclid", "gclid", "PHPSESSID", "jsessionid"} {
		if Key(page+"?"+name+"=1") != Key(page) {
			t.Errorf("%s makes another address", name)
		}
	}
	for _, name := range []string{"p", "utm", "ref", "source", "sid", "msclkid", "igshid"} {
		if Key(page+"?"+name+"=1") == Key(page) {
			t.Errorf("%s is left out", name)
		}
	}
}
