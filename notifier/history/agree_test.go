package history_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/notifier/history"
	"github.com/feedlatch/feedlatch/store/model"
)

var colours = []string{"amber", "blue", "coral", "dun"}

func randomWebhook(random *rand.Rand) (w model.Webhook) {
	sometimes := func() bool { return random.IntN(3) == 0 }
	if !sometimes() {
		w.Include = words(colours[random.IntN(len(colours))])
	}
	if sometimes() {
		w.Exclude = words(colours[random.IntN(len(colours))])
	}
	if sometimes() {
		w.Tags = []string{"red"}
	}
	if random.IntN(2) == 0 {
		w.Dedupe = time.Duration(1+random.IntN(30)) * time.Hour
	}
	if random.IntN(2) == 0 {
		w.Events = withUpdates
	}
	w.Fallback = sometimes()
	return w
}

// Fan-out is the oracle: it has routed each event as it came, with what the store had noted.
func TestPlanSearchAndReplayAgreeWithFanOut(t *testing.T) {
	const posts = 60
	seeds := uint64(12)
	if onPostgres { // Each takes seconds there.
		seeds = 3
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			live, late := newRig(t), newRig(t)
			var webhooks []model.Webhook
			for i := range 4 {
				webhooks = append(webhooks, live.add(fmt.Sprint("w", i), randomWebhook(random)))
			}
			var halfWay time.Time
			for i := range posts {
				if i == posts/2 {
					halfWay = live.clock
				}
				feed, link := string(rune('a'+random.IntN(3))), fmt.Sprint(i/4+random.IntN(3))
				title := fmt.Sprint(colours[random.IntN(len(colours))], " ", colours[random.IntN(len(colours))], " ", i)
				live.post(feed, link, title)
				late.post(feed, link, title)
			}

			whole, half := live.compare(longAgo, webhooks, nil), live.compare(halfWay, webhooks, nil)
			unchanged := live.compare(longAgo, webhooks, webhooks)
			var added []model.Webhook
			for _, w := range webhooks {
				sent := live.queued(w)
				live.equal("a plan of "+w.Name, titlesOf(whole.Webhooks[w.ID].Lost), sent)
				live.equal("a plan of the second half", titlesOf(half.Webhooks[w.ID].Lost), slices.DeleteFunc(slices.Clone(sent), func(title string) bool {
					return must(strconv.Atoi(title[strings.LastIndex(title, " ")+1:])) < posts/2
				}))
				d := unchanged.Webhooks[w.ID]
				live.equal("a plan of no change", []int{d.Before.Events, d.After.Events, d.Gained.Count, d.Lost.Count}, []int{len(sent), len(sent), 0, 0})
				live.equal("a search, oldest first", live.search(history.Query{Webhook: &w}), sent)
				live.equal("a search, newest first", live.search(history.Query{Webhook: &w, Newest: true}), sent)
				live.equal("a replay of what it has had", live.replay(w), 0)
				added = append(added, late.add(w.Name, w))
			}
			for i, w := range added {
				late.replay(w)
				late.equal("a replay to "+w.Name, late.queued(w), live.queued(webhooks[i]))
				late.equal("a second replay", late.replay(w), 0)
			}
		})
	}
}

func TestAPlanGivesTheCopyWhenItsOriginalIsLost(t *testing.T) {
	r := newRig(t)
	w := r.add("w", model.Webhook{Dedupe: 24 * time.Hour})
	r.post("a", "story", "original")
	r.post("b", "story", "copy")
	edited := w
	edited.Exclude = words("original")
	d := r.compare(longAgo, []model.Webhook{w}, []model.Webhook{edited}).Webhooks[w.ID]
	r.equal("lost and gained", [][]string{titlesOf(d.Lost), titlesOf(d.Gained)}, [][]string{{"original"}, {"copy"}})
}

func TestAPlanKnowsAnOriginalFromBeforeItsPeriod(t *testing.T) {
	r := newRig(t)
	r.post("a", "story", "original")
	since := r.clock
	r.post("b", "story", "copy")
	r.post("b", "other", "other")
	w := r.add("w", model.Webhook{Dedupe: 24 * time.Hour})
	r.equal("gained", titlesOf(r.compare(since, nil, []model.Webhook{w}).Webhooks[w.ID].Gained), []string{"other"})
}

func TestACopyStaysHeldBackOnceItsOriginalIsPruned(t *testing.T) {
	r := newRig(t)
	w := r.add("w", model.Webhook{Dedupe: 30 * 24 * time.Hour, Events: withUpdates})
	r.post("a", "story", "original")
	cutoff := r.clock.Add(-time.Minute)
	r.post("b", "story", "copy")
	r.post("b", "story", "edited copy")
	r.post("b", "other", "other")
	must(r.Prune(t.Context(), time.Since(cutoff)))

	compared := r.compare(longAgo, []model.Webhook{w}, nil)
	r.equal("what was sent", titlesOf(compared.Webhooks[w.ID].Lost), []string{"other"})
	r.equal("pruned", compared.Pruned, true)
}

func TestAPlanListsTheNewestAndCountsAll(t *testing.T) {
	r := newRig(t)
	for i := range 9 {
		r.post("a", fmt.Sprint(i), fmt.Sprint(i))
	}
	after := history.Settings{Webhooks: []model.Webhook{{ID: -1, UserID: model.AdminID, AllFeeds: true}}}
	gained := must(history.Compare(t.Context(), r, model.AdminID, longAgo, history.Settings{}, after, 2)).Webhooks[-1].Gained
	r.equal("listed", titlesOf(gained), []string{"7", "8"})
	r.equal("counted", gained.Count, 9)
}
