// Package lane sends the queue of each webhook, in order, and retries what fails.
//
// Pure functions decide. transition (state.go) is the lane's state machine,
// judge (judge.go) says what an attempt means for its delivery and its receiver,
// and a timetable (timetable.go) says when entries may go. lane.go and gather.go
// act on them. A [Group] keeps lanes running as work comes,
// and a [Drainer] runs the same lanes until nothing is due.
package lane

// A state is what a lane is doing. Only in sending does it start requests.
// Whether the receiver is down or has asked for a pause is no state, but data
// that survives a restart: see model.Lane.
type state int

const (
	loading    state = iota // reading the webhook
	sending                 // starting the requests that are due
	inactive                // the webhook is paused, disabled, retired or suspended
	flushing                // waiting until every request has ended and its result is saved
	recovering              // the same, before requeuing
	requeuing               // making every delivery that waits for a retry due
	stopping                // the same as flushing, for the last time
	stopped
)

func (s state) String() string {
	return [...]string{"loading", "sending", "inactive", "flushing", "recovering", "requeuing", "stopping", "stopped"}[s]
}

// An input is something that happened to a lane.
type input int

const (
	foundActive   input = iota // the webhook was read, and may be sent to
	foundInactive              // the webhook was read, and may not
	recovered                  // the receiver is back, or the webhook was resumed or has a new URL
	stillDue                   // a delivery must be tried again before any later one
	faulted                    // the store failed, or we ran out of open files
	flushed                    // nothing is in flight or unsaved
	requeued                   // the whole queue is due
	stop                       // the webhook is gone, or the caller is done
)

// transition returns the state that follows. An input that is not listed for a
// state leaves it as it is.
func transition(s state, in input) state {
	switch s {
	case loading, sending, inactive:
		switch in {
		case foundActive:
			return sending
		case foundInactive:
			return inactive
		case stillDue, faulted:
			return flushing
		case recovered:
			return recovering
		}
	case flushing:
		switch in {
		case flushed:
			return loading // A result may have disabled the webhook.
		case recovered:
			return recovering
		}
	case recovering:
		if in == flushed {
			return requeuing
		}
	case requeuing:
		if in == requeued {
			return flushing // The success that ended the outage is still to be saved.
		}
	case stopping:
		if in == flushed {
			return stopped
		}
	case stopped:
		return stopped
	}
	if in == stop {
		return stopping
	}
	return s
}
