package simulation

import (
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// The file has this many feeds at most, and as many webhooks.
const mostInFile, mostWithRetired = 3, 7

var mistakes = []string{"no_such_key: true", "x-deep: " + strings.Repeat("[", 1000) + strings.Repeat("]", 1000)}

// editFile changes one thing in the model's file. Like an operation, each edit makes its choices first.
func (s *sim) editFile() {
	oneOf(s,
		s.listFeed, s.listFeed, s.listWebhook, s.listWebhook, s.retire, s.retire, s.setPerHost, s.listTiming, s.listSelection,
		s.rename, s.swapNames, s.reuseName, s.listFeedElsewhere, s.listWebhookElsewhere, s.listWebhookElsewhere, s.replaceWebhook,
	)()
}

// reload changes one thing in the file. If that is refused, nothing may have changed.
func (s *sim) reload() {
	mistake := ""
	if s.chance(8) {
		mistake = oneOf(s, mistakes...)
	}
	s.reloadAfter(s.editFile, mistake)
}

func (s *sim) reloadAfter(edit func(), mistake string) {
	s.settle()
	undo, before := s.snapshot(), s.showFile()
	edit()
	s.say("admin plans and reloads, with the mistake %.20q", mistake)
	planned := s.planFile(s.objectsYAML(), mistake, "")
	s.writeConfig(mistake)
	var result wire.ReloadResult
	r := request{route: "POST /v1/reload", reply: &result}
	if mistake != "" || s.diskBroken {
		r.mayGet = []wire.Code{wire.CodeInvalidConfig}
	}
	if !s.call(r) {
		undo()
		s.writeConfig("")
	} else if mistake != "" {
		s.failf("a file with the mistake %.20q is reloaded", mistake)
	} else {
		s.checkPlannedChanges(planned, result)
	}
	s.checkFile(before, result.Warnings)
}

// needRoomInFile ends the step unless the file has room for one more object, which may replace another.
func needRoomInFile[T interface{ common() *standing }](objects []T, replaces bool) {
	listed, all := 0, 0
	for _, object := range objects {
		if object.common().inFile {
			all++
		}
		if object.common().isInFile() {
			listed++
		}
	}
	if all >= mostWithRetired || listed >= mostInFile && !replaces {
		panic(&noObject{})
	}
}

func (s *sim) drawGivenName(name string) string { return oneOf(s, name, "") }

func (s *sim) listFeed() {
	needRoomInFile(s.feeds, false)
	f := s.drawFeed(s.admin())
	if s.chance(2) {
		f.address = s.newAddress(f.owner, s.hosts[0], f.address.blog) // Nameless feeds on one host are the hard case.
	}
	f.inFile, f.given, f.tagged = true, s.drawGivenName(f.name), s.chance(2)
	f.usesVariable, f.hasKey = s.chance(2), s.chance(3)
	s.follow(f)
	s.say("the file gains %s: %s", f, f.yaml())
}

func (s *sim) listWebhook() {
	needRoomInFile(s.webhooks, false)
	s.listNewWebhook(oneOf(s, receiverHosts...), s.drawGivenName(s.newName("hook")), s.drawListedSelection())
}

func (s *sim) listNewWebhook(host, given string, chosen selection) {
	w := s.newWebhook(s.admin(), s.newName("hook"), host)
	w.inFile, w.given, w.selection = true, given, chosen
	w.secret = "whsec_" + base64.StdEncoding.EncodeToString([]byte("the signing secret of "+w.name))
	if s.chance(2) {
		w.setTiming(s.drawTiming())
	}
	s.webhooks = append(s.webhooks, w)
	s.say("the file gains %s: %s", w, w.yaml())
}

func (s *sim) drawListedSelection() selection {
	return selection{Tagged: s.chance(4), NoAds: s.chance(2), Updates: s.chance(2), Critical: s.chance(3), Fallback: s.chance(4)}
}

// retire takes a feed or webhook out of the file, or puts it back.
func (s *sim) retire() {
	o := pick(s, s.objects(), func(o *standing) bool { return o.inFile })
	s.setRetired(o, !o.retired)
}

func (s *sim) setRetired(o *standing, retired bool) {
	nameIsTaken := slices.ContainsFunc(s.objects(), func(other *standing) bool {
		return other != o && other.isInFile() && other.given == o.given
	})
	if nameIsTaken && !retired && o.given != "" {
		o.given = s.newName(o.name + "-back")
	}
	o.retired, o.excused = retired, time.Now()
	for _, f := range where(s.feeds, func(f *feed) bool { return &f.standing == o && !retired }) {
		f.returnFor(s.retiredHeirs(f))
	}
	s.say("the file lists %s as %q: %t", o, o.given, !retired)
}

// restoreWebhooks puts all retired ones back, so that their queues must arrive.
func (s *sim) restoreWebhooks() {
	s.reloadAfter(func() {
		for _, w := range s.webhooks {
			if w.retired {
				s.setRetired(&w.standing, false)
			}
		}
	}, "")
	s.settle()
}

func (s *sim) setPerHost() {
	s.perHost = oneOf(s, 1, 2, 3)
	s.say("the file says per_host: %d", s.perHost)
}

func (s *sim) listTiming() {
	w := s.pickWebhook((*standing).isInFile)
	w.setTiming(s.drawTiming())
	s.say("the file gives %s the timing %+v", w, w.timing)
}

func (s *sim) listSelection() {
	w := s.pickWebhook((*standing).isInFile)
	w.selection = s.drawListedSelection()
	s.say("the file gives %s the selection %+v", w, w.selection)
}

// respellVariables restarts the daemon with each blog's name written the other way: literally, or as a variable.
func (s *sim) respellVariables() {
	pick(s, s.feeds, (*feed).isInFile)
	before := s.showFile()
	s.say("the daemon stops")
	s.stop()
	for _, f := range s.feeds {
		if f.isInFile() && !f.gone { // Another spelling counts as a new URL in that it ends a 410.
			f.usesVariable = !f.usesVariable
			s.say("the file has %s as %s", f, f.yaml())
		}
	}
	s.unsetBlogVariables()
	s.start()
	s.checkFile(before, nil)
}
