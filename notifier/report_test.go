package notifier

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestBacklogIsCountedInTheLogAndNotListed(t *testing.T) {
	inBubble(t, delayed(10*time.Millisecond, answering(200)), func(_ *testing.T, r *rig) {
		r.addWebhook(model.Webhook{})
		r.publish(250)
		r.start()
		r.pass(time.Minute)
		r.publish(1)
		r.pass(time.Minute)

		var counts []int
		for _, m := range regexp.MustCompile(`delivered more.* count=(\d+)`).FindAllStringSubmatch(r.logged(), -1) {
			n, err := strconv.Atoi(m[1])
			r.must(err)
			counts = append(counts, n)
		}
		r.equal("listed", strings.Count(r.logged(), "msg=delivered "), 3*linesPerSecond+1)
		r.equal("counted in each second", counts, []int{80, 80, 30})
	})
}
