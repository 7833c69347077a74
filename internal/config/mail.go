package config

import (
	"fmt"

	"github.com/feedlatch/feedlatch/internal/lib/mailurl"
)

type smtp struct {
	URL  string `yaml:"url"`
	From string `yaml:"from"`
}

// setUpMail checks the settings for mail, and adds them to c.
func (d *decoder) setUpMail(c *Config, s settings) {
	for i, written := range s.Users.MailDomains {
		domain, err := mailurl.Domain(written)
		if err != nil {
			d.fail(fmt.Sprintf("users.mail_domains[%d]", i), "%v", err)
		}
		c.Rules.UserMailDomains = append(c.Rules.UserMailDomains, domain)
	}
	c.Notifier.UserMailDomains = c.Rules.UserMailDomains
	if s.SMTP == (smtp{}) {
		return
	}
	if _, err := mailurl.ParseRelay(s.SMTP.URL); err != nil {
		d.fail("smtp.url", "%v", err)
	}
	if _, _, err := mailurl.Sender(s.SMTP.From); err != nil {
		d.fail("smtp.from", "%v", err)
	}
	c.Rules.HasRelay = true
	c.Notifier.MailRelay, c.Notifier.MailFrom = s.SMTP.URL, s.SMTP.From
}
