package config

import (
	"slices"
	"strings"
	"testing"
)

func TestMailSettings(t *testing.T) {
	const relay = "smtp: {url: 'smtp://u:hunter2@mail.example.org', from: feeds@example.org}\n"
	c, err := write(t, relay+"users: {mail_domains: [Example.ORG]}\nwebhooks: [{url: 'mailto:a@other.example'}]").Load()
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"example.org"}; !slices.Equal(c.Rules.UserMailDomains, want) || !slices.Equal(c.Notifier.UserMailDomains, want) {
		t.Errorf("got %+v and %+v", c.Rules, c.Notifier)
	}
	for wrong, want := range map[string]string{
		"smtp: {url: 'imap://u:hunter2@host', from: a@example.org}": "smtp.url: write the relay's URL, such as",
		"smtp: {url: 'smtp://u:hunter2@host'}":                      "smtp.from: write the address",
		"smtp: smtp://u:hunter2@host":                               "smtp: ",
		"smtp: {smtp://u:hunter2@host}":                             "smtp",
		relay + "users: {mail_domains: ['*.example.org']}":          "users.mail_domains[0]: write a domain",
		"webhooks: [{url: 'mailto:a@example.org'}]":                 "webhooks[0].url: there is no relay",
	} {
		if _, err := write(t, wrong).Load(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", wrong, err)
		}
	}
}
