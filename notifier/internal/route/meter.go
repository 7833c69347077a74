package route

import (
	"errors"
	"io"
	"regexp"
	"runtime"
	"sync"
	"unicode/utf8"

	"github.com/feedlatch/feedlatch/internal/lib/turns"
)

// The cost of filters is counted in steps. A step is one instruction of a
// regular expression on one byte, which takes up to about 10 ns.
const (
	// sliceSteps is how much filters do before they let other work go on.
	sliceSteps = 5_000_000

	// entrySteps is the most that one webhook's filters may spend on one entry.
	entrySteps = 1_000_000_000

	stepNanoseconds = 10
	prepareSteps    = 5 // for each byte of a text that is made ready for matching
)

var errTooCostly = errors.New("the webhook's filters need too much work on this entry; use fewer or shorter regular expressions, or give them a field")

// processors are for filtering past a first slice, which needs none. Half of the machine is left for all else.
var processors = turns.NewSlots(int64(max(runtime.GOMAXPROCS(0)/2, 1)))

// A meter counts the work of one user's filters, and makes it take turns with other users'.
type meter struct {
	user        int64
	interrupted func() error // asked after each slice; an error ends the work
	err         error
	turn        *turns.Claim // nil while it has no processor

	total   int64
	inSlice int64
	onEntry int64 // by the present webhook; see entrySteps
}

// rest gives up the processor. It must follow the work, and come before anything that may wait.
func (m *meter) rest() {
	if m.turn != nil {
		m.turn.Release()
		m.turn = nil
	}
}

// pause lets the other users who wait have a slice each.
func (m *meter) pause() error {
	m.rest()
	if err := m.interrupted(); err != nil {
		return err
	}
	// The pool is the whole process's, and a channel could not pass between two clocks of testing/synctest.
	var granted sync.Mutex
	granted.Lock()
	m.turn = processors.For(m.user)
	if !m.turn.Ask(1, granted.Unlock) {
		granted.Lock()
	}
	return nil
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
