package simulation

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
)

// operations are what a step can be, each with how often it is drawn.
//
// An operation makes its choices first, with pick, oneOf and chance. It then
// says what it does, does it, and changes the model if the daemon agreed.
var operations = []struct {
	weight int
	do     func(*sim)
}{
	{8, (*sim).wait},
	{16, (*sim).publish},
	{3, (*sim).editPost},
	{4, (*sim).reviseAndPoll},
	{5, (*sim).changeHost},
	{2, (*sim).moveBlog},
	{1, (*sim).closeBlog},
	{6, (*sim).changeReceiver},

	{6, (*sim).addFeed},
	{1, (*sim).importFeed},
	{4, (*sim).importWhileSilent},
	{3, (*sim).preview},
	{3, (*sim).pollFeed},
	{1, (*sim).pollAll},
	{3, (*sim).pauseFeed},
	{2, (*sim).editFeed},
	{2, (*sim).moveFeed},
	{2, (*sim).removeFeed},
	{1, (*sim).addFeedAgain},
	{1, (*sim).dismissGap},
	{1, (*sim).followGazette},
	{1, (*sim).followProject},

	{3, (*sim).addFollower},
	{2, (*sim).pauseFollower},
	{1, (*sim).removeFollower},
	{4, (*sim).publishPopular},

	{4, (*sim).meetAtClub},
	{4, (*sim).overtakePoll},

	{4, (*sim).releaseToMastodon},

	{5, (*sim).tellStory},
	{5, (*sim).reviseStory},
	{5, (*sim).changeChannel},
	{1, (*sim).deleteMessage},

	{5, (*sim).addWebhook},
	{1, (*sim).shareURL},
	{3, (*sim).testWebhook},
	{3, (*sim).pauseWebhook},
	{2, (*sim).editWebhook},
	{2, (*sim).changeTiming},
	{1, (*sim).crowdLane},
	{2, (*sim).moveWebhook},
	{1, (*sim).rotateSecret},
	{1, (*sim).removeWebhook},
	{2, (*sim).retryDelivery},
	{3, (*sim).cancelDelivery},
	{1, (*sim).retryFailed},
	{1, (*sim).cancelPending},
	{1, (*sim).dismissFailed},

	{4, (*sim).planStretch},
	{4, (*sim).planMessages},
	{4, (*sim).planPeriod},
	{4, (*sim).replay},
	{4, (*sim).replayAmidEdits},
	{4, (*sim).search},

	{4, (*sim).changeMinSchedule},
	{4, (*sim).fillStorage},

	{4, (*sim).makeKey},
	{1, (*sim).useKey},
	{2, (*sim).revokeKey},
	{4, (*sim).makeLink},
	{1, (*sim).openLink},
	{1, (*sim).signInWithKey},
	{4, (*sim).disableBriefly},

	{4, (*sim).addUser},
	{1, (*sim).disableUser},
	{1, (*sim).removeUser},
	{1, (*sim).lookAround},
	{1, (*sim).useAnotherUsersID},
	{1, (*sim).askAmbiguously},
	{10, (*sim).reload},
	{4, (*sim).postAndMove},
	{1, (*sim).respellVariables},
	{2, (*sim).restart},
	{1, (*sim).runOnce},
	{1, (*sim).readWithoutDaemon},
	{1, (*sim).readBesideDaemon},
	{2, (*sim).breakDisk},
}

// drawWeights gives each seed its own mix, since some faults show only where
// one operation is frequent and another absent.
func drawWeights(r *rand.Rand) (indexes []int) {
	for i, o := range operations {
		factor := r.IntN(3)
		if o.weight > 3 {
			factor++ // The others need these to have anything to act on.
		}
		for range o.weight * factor {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func drawOperation(r *rand.Rand, indexes []int) func(*sim) {
	return operations[indexes[r.IntN(len(indexes))]].do
}

// newName names an object after the step that makes it.
func (s *sim) newName(kind string) string { return fmt.Sprint(kind, s.step) }

func (s *sim) chance(oneIn int) bool { return s.rand.IntN(oneIn) == 0 }

func oneOf[T any](s *sim, choices ...T) T { return choices[s.rand.IntN(len(choices))] }

// needRoom ends the step if there are that many of the objects already. Few
// objects make the steps cheap, and make more steps act on the same one.
func needRoom[T interface{ exists() bool }](objects []T, most int) {
	for _, object := range objects {
		if object.exists() {
			most--
		}
	}
	if most <= 0 {
		panic(&noObject{})
	}
}

func notInFile[T interface{ common() *standing }](objects []T) []T {
	return slices.DeleteFunc(slices.Clone(objects), func(object T) bool { return object.common().inFile })
}

// pick chooses among the objects that suit, or ends the step if none does. The
// choice goes by their names, so it stays the same when others are left out.
func pick[T fmt.Stringer](s *sim, objects []T, suits func(T) bool) (chosen T) {
	salt, best := s.rand.Uint64(), uint64(0)
	for _, object := range objects {
		hash := fnv.New64a()
		hash.Write([]byte(object.String()))
		score := rand.NewPCG(salt, hash.Sum64()).Uint64()
		if score > best && (suits == nil || suits(object)) {
			chosen, best = object, score
		}
	}
	if best == 0 {
		panic(&noObject{})
	}
	return chosen
}

// noObject ends a step that has nothing to act on.
type noObject struct{}
