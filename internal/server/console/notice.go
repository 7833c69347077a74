package console

import (
	"encoding/json"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// A notice tells how the last action went.
type notice struct {
	Text     string
	Tone     tone // good if empty
	Warnings []string
	Secret   string
	Test     *wire.TestResult
}

// finish ends a post with a redirect, so that reloading repeats nothing, and
// leaves a notice for that page to show once.
func (r *request) finish(path string, n notice) error {
	data, err := json.Marshal(n)
	if err == nil {
		err = r.admin.LeaveNotice(r.token, path, data)
	}
	if err != nil {
		// The action itself is done, so this must not read as its failure.
		return &wire.Error{Code: wire.CodeUnavailable, Message: "the request was carried out, but its result cannot be shown: " +
			r.admin.Describe(r.caller, err).Message}
	}
	return r.redirect(path)
}

// takeNotice returns a zero notice after an error, so that pages are still shown on a full disk.
func (r *request) takeNotice() notice {
	var n notice
	data, err := r.admin.TakeNotice(r.token, r.here())
	if err != nil || json.Unmarshal(data, &n) != nil {
		return notice{}
	}
	return n
}
