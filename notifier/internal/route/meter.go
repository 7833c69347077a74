package route

import (
	"errors"
	"io"
	"regexp"
	"sync"
	"unicode/utf8"
)

// The cost of filters is counted in steps. A step is one instruction of a
// regular expression on one byte, which takes up to about 10 ns.
const (
	// sliceSteps is how much filters do before they let other work go on. It is
	// also each user's share of one call of [Router.Route], which all users wait for.
	sliceSteps = 5_000_000

	// entrySteps is the most that one webhook's filters may spend on one entry.
	entrySteps = 1_000_000_000

	stepNanoseconds = 10
	prepareSteps    = 5 // for each byte of a text that is made ready for matching
)

var (
	errSliceUsed = errors.New("the owner's slice is used up")
	errTooCostly = errors.New("the webhook's filters need too much work on this entry; use fewer or shorter regular expressions, or give them a field")
)

// costlyWork is held by whoever filters past their first slice, and is passed
// on after each further one. So costly filters share one core between them.
var costlyWork sync.Mutex

// A meter counts the work of one user's filters, and interrupts it.
type meter struct {
	// pause is called after each slice. An error ends the work.
	pause func() error
	err   error

	total   int64
	inSlice int64
	onEntry int64 // by the present webhook; see entrySteps
}

// costlyMeter returns a meter that takes turns with others of its kind, and
// ends the work when interrupted returns an error. done must be called.
func costlyMeter(interrupted func() error) (m *meter, done func()) {
	holding := false
	done = func() {
		if holding {
			costlyWork.Unlock()
		}
		holding = false
	}
	return &meter{pause: func() error {
		done()
		if err := interrupted(); err != nil {
			return err
		}
		costlyWork.Lock()
		holding = true
		return nil
	}}, done
}

// spend counts the work of matching, and reports whether more may be done.
func (m *meter) spend(steps int64) bool {
	m.onEntry += steps
	m.prepare(steps)
	return m.stopped() == nil
}

// prepare counts work that later entries or webhooks reuse, such as compiling a
// rule. It counts towards the slice, but not towards entrySteps.
func (m *meter) prepare(steps int64) {
	m.total += steps
	m.inSlice += steps
	if m.inSlice >= sliceSteps && m.err == nil {
		m.inSlice, m.err = 0, m.pause()
	}
}

// stopped says why the work has ended, after which no match means anything.
func (m *meter) stopped() error {
	if m.err == nil && m.onEntry > entrySteps {
		return errTooCostly
	}
	return m.err
}

// match reports whether a pattern of size instructions matches in s.
func (m *meter) match(pattern *regexp.Regexp, size int, s string) bool {
	if steps := int64(size) * int64(len(s)+1); steps <= sliceSteps {
		return m.spend(steps) && pattern.MatchString(s)
	}
	// A match cannot be interrupted, but its input can end.
	return pattern.MatchReader(&meteredText{m, int64(size), s})
}

type meteredText struct {
	meter        *meter
	stepsPerByte int64
	rest         string
}

func (t *meteredText) ReadRune() (rune, int, error) {
	r, width := utf8.DecodeRuneInString(t.rest)
	if width == 0 || !t.meter.spend(t.stepsPerByte*int64(width)) {
		return 0, 0, io.EOF
	}
	t.rest = t.rest[width:]
	return r, width, nil
}
