package daemon

import "testing"

func TestTheMemoryLimitAlwaysLeavesRoomToCollect(t *testing.T) {
	for live := int64(1 << 20); live < 64<<30; live += live / 8 {
		limit := memoryLimit(live)
		if limit < live*6/5 || live > 1<<30 && limit < live*(100+gcPercent)/100 {
			t.Errorf("a heap of %d MB gets a limit of %d MB", live>>20, limit>>20)
		}
	}
}
