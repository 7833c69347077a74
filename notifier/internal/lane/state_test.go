package lane

import "testing"

func TestTransitions(t *testing.T) {
	const same = state(-1)
	inputs := [...]input{foundActive, foundInactive, recovered, stillDue, faulted, flushed, requeued, stop}
	for from, row := range map[state][len(inputs)]state{
		loading:    {sending, inactive, recovering, flushing, flushing, same, same, stopping},
		sending:    {same, inactive, recovering, flushing, flushing, same, same, stopping},
		inactive:   {sending, same, recovering, flushing, flushing, same, same, stopping},
		flushing:   {same, same, recovering, same, same, loading, same, stopping},
		recovering: {same, same, same, same, same, requeuing, same, stopping},
		requeuing:  {same, same, same, same, same, same, flushing, stopping},
		stopping:   {same, same, same, same, same, stopped, same, same},
		stopped:    {same, same, same, same, same, same, same, same},
	} {
		for i, want := range row {
			if want == same {
				want = from
			}
			if got := transition(from, inputs[i]); got != want {
				t.Errorf("%v with input %d: got %v, want %v", from, i, got, want)
			}
		}
	}
}
