package wire

import "slices"

// Signed reports whether w's requests are signed. Those to a chat or a mailbox
// are not, so their secret is of no use.
func (w Webhook) Signed() bool {
	return w.SingleSignature() || slices.Contains([]string{"item", "template"}, w.Format)
}

// SingleSignature reports whether w's format has room for only one signature.
// Until the overlap of a rotation ends, that is the old secret's.
func (w Webhook) SingleSignature() bool {
	return slices.Contains([]string{"slashfeed", "miniflux"}, w.Format)
}
