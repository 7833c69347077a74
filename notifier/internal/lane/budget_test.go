package lane

import "testing"

func TestBudget(t *testing.T) {
	var b budget
	reserve := func(user int64, size int, want bool) *reservation {
		t.Helper()
		r := b.reserve(user, size, func() {})
		if r.granted() != want {
			t.Fatalf("%d bytes for user %d: granted is %t", size, user, !want)
		}
		return r
	}
	const half = userBytes / 2
	first := reserve(1, half, true)
	second := reserve(1, half-1<<20, true)
	large := reserve(1, half, false)
	later := reserve(1, 1<<20, false) // It would fit, but must not pass.
	reserve(1, smallRequest, true)

	oversize := reserve(2, totalBytes, true)
	third := reserve(3, 1<<20, true) // A user's first, though all is taken.
	fourth := reserve(3, 1<<20, false)
	oversize.release()
	if !fourth.granted() || large.granted() {
		t.Fatal("the total's room did not go to the user who has room")
	}
	large.release() // It stops waiting.
	if !later.granted() {
		t.Fatal("a reservation still waits behind one that was withdrawn")
	}
	for _, r := range []*reservation{first, second, later, third, fourth} {
		r.release()
	}
	if b.total != 0 || len(b.waiting) != 0 {
		t.Errorf("%d bytes and %d reservations are left", b.total, len(b.waiting))
	}
}
