package netguard

import (
	"errors"
	"net/netip"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The tests in this file judge URLs by their spelling, and dial nothing.

var (
	adminFeed   = Permit{Admin: true}
	adminHook   = Permit{Admin: true, Webhook: true}
	privateHook = Permit{Admin: true, Private: true, Webhook: true}
	userHook    = Permit{Webhook: true}
)

func prefixes(list ...string) (ranges []netip.Prefix) {
	for _, s := range list {
		ranges = append(ranges, netip.MustParsePrefix(s))
	}
	return ranges
}

// wantRefusal checks that err is a refusal that mentions want, or nil if want is empty.
func wantRefusal(t *testing.T, what string, err error, want string) {
	t.Helper()
	_, blocked := errors.AsType[*BlockedError](err)
	switch {
	case want == "" && err != nil:
		t.Errorf("%s: refused: %v", what, err)
	case want != "" && (!blocked || !strings.Contains(err.Error(), want)):
		t.Errorf("%s: got %v, want a refusal that mentions %q", what, err, want)
	}
}

func TestHosts(t *testing.T) {
	for _, tc := range []struct {
		refusal     string
		withPrivate string // the refusal that remains with allow_private
		hosts       string
	}{
		{"", "", "example.org example.org:8443 bücher.example 1password.com 0x.example my_host.example " +
			"93.184.216.34 172.32.0.1 [2606:4700::1111] [::ffff:93.184.216.34] [64:ff9b::5db8:d822]"},
		{"loopback", "", "127.0.0.1 127.255.0.9:81 127.0.0.1. [::1] [::ffff:127.0.0.1] [::ffff:7f00:1] [64:ff9b::7f00:1] " +
			"localhost LocalHost. app.localhost １２７.０.０.１ 127。0。0。1 ｌｏｃａｌｈｏｓｔ"},
		{"private", "", "10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 100.64.0.1 [fd12::1] [::ffff:10.0.0.1] [64:ff9b::a00:1]"},
		{"link-local", "link-local", "169.254.1.1 [fe80::1] [fe80::1%25eth0] [::ffff:169.254.1.1] [64:ff9b::a9fe:101]"},
		{"metadata", "metadata", "169.254.169.254 [::ffff:a9fe:a9fe] [64:ff9b::a9fe:a9fe] 100.100.100.200 168.63.129.16 [fd00:ec2::254] " +
			"[fd00:a9fe:a9fe::1] [fd00:42::42] 169.254.42.42"},
		{"reserved", "reserved", "0.0.0.0 [::] 192.0.2.1 198.18.0.1 224.0.0.1 255.255.255.255 [ff02::1] [2001:db8::1] " +
			"[::7f00:1] [2002:7f00:1::] [2001::1] [64:ff9b:1::a00:1] [fec0::1]"},
		{"usual form", "usual form", "2130706433 127.1 0x7f000001 0X7F.0.0.1 0177.0.0.1 127.0.0.01 0"},
	} {
		for host := range strings.FieldsSeq(tc.hosts) {
			url := "https://" + host + "/hook"
			wantRefusal(t, "feed "+host, Rules{}.CheckURL(adminFeed, url), tc.refusal)
			wantRefusal(t, "webhook "+host, Rules{}.CheckURL(adminHook, url), tc.refusal)
			wantRefusal(t, "allow_private "+host, Rules{}.CheckURL(privateHook, url), tc.withPrivate)
			wantRefusal(t, "a user's allow_private "+host, Rules{}.CheckURL(Permit{Private: true}, url), tc.refusal)
		}
	}
}

func TestPermissions(t *testing.T) {
	lan := Rules{AdminNetworks: prefixes("10.0.0.0/8"), UserNetworks: prefixes("192.168.5.0/24")}
	everything := Rules{AdminNetworks: prefixes("0.0.0.0/0", "::/0")}
	for _, tc := range []struct {
		rules        Rules
		permit       Permit
		url, refusal string
	}{
		{Rules{}, adminFeed, "http://example.org/", ""},
		{Rules{}, adminHook, "http://example.org/", "must start with https://; to permit http://, set allow_private"},
		{Rules{}, adminHook, "HTTP://93.184.216.34/", "must start with https://"},
		{Rules{}, userHook, "http://example.org/", "users.allow_networks"},
		{Rules{}, Permit{Private: true, Webhook: true}, "http://example.org/", "must start with https://"},
		{Rules{}, privateHook, "http://nas.lan/", ""},
		{Rules{}, adminHook, "https://10.1.2.3/", "set allow_private"},
		{Rules{}, adminHook, "https://example.org@10.1.2.3/", "private"},

		{lan, adminHook, "http://10.1.2.3/", ""},
		{lan, adminHook, "http://[::ffff:10.1.2.3]/", ""},
		{lan, adminHook, "http://nas.lan/", ""},
		{lan, adminHook, "http://93.184.216.34/", "must start with https://"},
		{lan, adminHook, "https://192.168.5.1/", "private"},
		{lan, userHook, "http://192.168.5.1/", ""},
		{lan, userHook, "https://10.1.2.3/", "ask the operator"},
		{Rules{AdminNetworks: prefixes("::1/128")}, adminHook, "http://localhost/", ""},

		{everything, adminHook, "http://169.254.1.1/", ""},
		{everything, adminHook, "http://169.254.169.254/", "169.254.169.254/32 in allow_networks"},
		{everything, adminHook, "http://[fd00:ec2::254]/", "fd00:ec2::254/128"},
		{Rules{UserNetworks: prefixes("100.64.0.0/10")}, userHook, "http://100.100.100.200/", "users.allow_networks"},
		{Rules{AdminNetworks: prefixes("100.100.100.200/32")}, adminHook, "http://100.100.100.200/", ""},
	} {
		wantRefusal(t, tc.url, tc.rules.CheckURL(tc.permit, tc.url), tc.refusal)
	}
}

func TestBadURLsAreRefusedWithoutBeingQuoted(t *testing.T) {
	for _, url := range []string{
		"", "example.org/s3cret", "ftp://example.org/s3cret", "file:///s3cret", "https:///s3cret", "https://exa mple.org/s3cret",
		"https://example.org:65536/s3cret", "https://example.org:0/s3cret", "https://u:s3cret@10.0.0.1/s3cret?s3cret", "https://[::1/s3cret",
	} {
		if err := (Rules{}).CheckURL(adminFeed, url); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: got %v", url, err)
		}
	}
}

func TestEveryFormOfAnAddressIsJudgedAlike(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first := rapid.OneOf(rapid.SampledFrom([]byte{0, 10, 100, 127, 169, 172, 192}), rapid.Byte()).Draw(t, "first")
		rest := rapid.SliceOfN(rapid.Byte(), 3, 3).Draw(t, "rest")
		v4 := netip.AddrFrom4([4]byte{first, rest[0], rest[1], rest[2]})
		permit := Permit{Admin: rapid.Bool().Draw(t, "admin"), Private: rapid.Bool().Draw(t, "private")}
		want := Rules{}.checkAddr(permit, false, v4) == nil
		for _, prefix := range []string{"::ffff:", "64:ff9b::"} {
			if err := (Rules{}).checkAddr(permit, false, netip.MustParseAddr(prefix+v4.String())); (err == nil) != want {
				t.Fatalf("%s%s: got %v, but %s passes: %t", prefix, v4, err, v4, want)
			}
		}
	})
}
