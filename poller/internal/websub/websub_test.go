package websub

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestDiscover(t *testing.T) {
	const feed = "https://blog.test/a/feed?token=secret"
	for name, c := range map[string]struct{ from, link, hub, self, want string }{
		"document":      {feed, "", "https://hub.test/", "https://blog.test/f", "https://hub.test/ https://blog.test/f"},
		"headers first": {feed, `<https://a.test/x,y>; title="rel=self, <b>"; REL="next hub", <../f>;rel=self`, "https://hub.test/", "https://blog.test/g", "https://a.test/x,y https://blog.test/f"},
		"other links":   {feed, `<https://blog.test/wp-json/>; rel="https://api.w.org/"`, "", "https://blog.test/f", " "},
		"no self":       {feed, "", "https://hub.test/", "", " "},
		"no secrets":    {feed, "", "https://ann:x@hub.test/", "#", "https://hub.test/ https://blog.test/a/feed"},
		"not the web":   {feed, "", "file:///hub", "https://blog.test/f", " "},
		"youtube": {"https://www.youtube.com/feeds/videos.xml?channel_id=UC1", "", "", "http://www.youtube.com/feeds/videos.xml?channel_id=UC1",
			"https://pubsubhubbub.appspot.com/ https://www.youtube.com/xml/feeds/videos.xml?channel_id=UC1"},
	} {
		from, _ := url.Parse(c.from)
		hub, topic := Discover(from, http.Header{"Link": {c.link}}, c.hub, c.self)
		if got := hub + " " + topic; got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// The digests are the second test case of RFC 2202 and of RFC 4231.
func TestSignatures(t *testing.T) {
	for header, want := range map[string]bool{
		"sha1=effcdf6ae5eb2fa2d27416d5f184df9c259a7c79":                                                                                           true,
		"SHA256=5BDCC146BF60754E6A042426089575C75A003F089D2739839DEC58B964EC3843":                                                                 true,
		"sha384=af45d2e376484031617f78d2b58a6b1b9c7ef464f5a01b47e42ec3736322445e8e2240ca5e69e2c78b3239ecfab21649":                                 true,
		"sha512=164b7a7bfcf819e2e395fbe73b56e0a387bd64222e831fd610270cd7ea2505549758bf75c05a994a6d034f65f8f0e6fdcaeab1a34d4a6b4b636e070a38bce737": true,

		"sha1=effcdf6ae5eb2fa2d27416d5f184df9c259a7c78": false,
		"sha1=effcdf6a":                        false,
		"md5=750c783e6ab0b503eaa86e310a5db738": false,
		"sha1=":                                false,
		"":                                     false,
	} {
		if got := isSigned(strings.NewReader("what do ya want for nothing?"), header, "Jefe"); got != want {
			t.Errorf("%q: got %t", header, got)
		}
	}
}
