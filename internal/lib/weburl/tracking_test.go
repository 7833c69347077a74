package weburl

import "testing"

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
