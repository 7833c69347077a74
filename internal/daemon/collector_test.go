package daemon

import "testing"

func TestTheMemoryLimitAlwaysLeavesRoomToCollect(t *testing.T) {
	for live := int64(1 << 20); live < 64<<30; live += live / 8 {
		limit := memoryLimit(live, 0)
		if limit < live*6/5 || live > 1<<30 && limit < live*(100+gcPercent)/100 {
			t.Errorf("a heap of %d MB gets a limit of %d MB", live>>20, limit>>20)
		}
	}
}

func TestTheMemoryLimitLeavesManyFeedsTheirGarbage(t *testing.T) {
	for feeds := 1000; feeds < 20_000_000; feeds *= 2 {
		live := 50<<20 + feedHeap*int64(feeds)
		if limit := memoryLimit(live, feeds); limit < live*(100+gcPercent)/100 {
			t.Errorf("%d feeds get a limit of %d MB", feeds, limit>>20)
		}
	}
}
