package netguard

import "slices"

// CheckMail returns a [*BlockedError] unless a webhook may send mail to a
// domain. That and the rules' domains are in lower case and in ASCII.
func (r Rules) CheckMail(p Permit, domain string) error {
	switch {
	case !r.HasRelay:
		return &BlockedError{"there is no relay to send mail through; set smtp.url, such as smtp://user:password@mail.example.org:587, and smtp.from in the configuration file"}
	case !p.Admin && !slices.Contains(r.UserMailDomains, domain):
		return &BlockedError{"users may not send mail to " + domain + "; ask the operator to list it in users.mail_domains"}
	}
	return nil
}
