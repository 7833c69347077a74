package mailurl

import (
	"strings"
	"testing"
)

func TestRecipientHasOneSpelling(t *testing.T) {
	for written, want := range map[string]string{
		"mailto:team@example.org":        "mailto:team@example.org",
		"MAILTO: Team+go@Example.ORG.":   "mailto:Team+go@example.org",
		"mailto:o'neil%2Bgo@example.org": "mailto:o'neil+go@example.org",
		"mailto:post@bücher.example":     "mailto:post@xn--bcher-kva.example",
	} {
		if got, err := Recipient(written); err != nil || got.URL() != want {
			t.Errorf("%s: got %s, %v", written, got.URL(), err)
		}
	}
}

func TestRecipientIsOnePlainAddress(t *testing.T) {
	for _, rest := range []string{
		"", "team", "team@", "@example.org", "//team@example.org", "a..b@example.org", "a@[127.0.0.1]",
		"a@example.org?cc=b@other.example", "a@example.org,b@other.example", "a@example.org%2Cb@other.example",
		"a@example.org%0D%0ABcc:b@other.example", "b@other.example@example.org", `"b@other.example"@example.org`,
		"b%25other.example@example.org", "other.example!b@example.org", "a@example.org#x", strings.Repeat("a", 65) + "@example.org",
	} {
		if got, err := Recipient("mailto:" + rest); err == nil || !strings.Contains(err.Error(), "mailto:team@example.org") {
			t.Errorf("%s: got %s, %v", rest, got, err)
		}
	}
}

func TestParseRelay(t *testing.T) {
	for written, want := range map[string]Relay{
		"smtp://mail.example.org":                      {Host: "mail.example.org", Port: "587"},
		" SMTPS://u:p@Mail.example.org/\n":             {"mail.example.org", "465", true, "u", "p"},
		"smtp://u@example.org:a/b#c?d@e: %25@[::1]:25": {"::1", "25", false, "u@example.org", "a/b#c?d@e: %"},
	} {
		if got, err := ParseRelay(written); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", written, got, err)
		}
	}
	for _, wrong := range []string{
		"", "u:hunter2@host", "https://u:hunter2@host", "smtp://u:hunter2", "smtp://u:hunter2@", "smtp://u:hunter2@host:70000",
		"smtp://u:hunter2@host?tls=no", "smtp://u:hunter2@host/path", "smtp://u:hunter2%@host", "smtp://hunter2@host",
	} {
		_, err := ParseRelay(wrong)
		if err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "@mail.example.org:587") {
			t.Errorf("%s: %v", wrong, err)
		}
	}
}
