package simulation

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/config"
	"github.com/feedlatch/feedlatch/internal/daemon"
	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/wire"
	storemodel "github.com/feedlatch/feedlatch/store/model"
)

// A draft is the file's feeds and webhooks after an edit that is not applied.
type draft struct {
	objects string
	differs bool
}

func (s *sim) drawDraft() draft {
	s.needDisk()
	undo, present := s.snapshot(), s.objectsYAML()
	s.editFile()
	objects := s.objectsYAML()
	undo()
	s.say("that edit of the file is only a draft")
	return draft{objects, objects != present}
}

// readWithoutDaemon stops the daemon for commands that only read.
func (s *sim) readWithoutDaemon() {
	source, d, a := s.source(), s.drawDraft(), s.drawAddress(s.admin())
	if s.chance(2) {
		source.File = filepath.Join(s.dir, "draft.yaml")
	}
	a.ignoresHolds = true
	before := s.showFile()
	s.say("the daemon stops, commands read with the draft in %s, and the daemon starts", filepath.Base(source.File))
	s.stop()
	s.changingNothing(func() {
		s.write(source.File, d.objects)
		s.command(source, func(via http.RoundTripper) {
			s.previewing(a, request{via: via, route: "POST /v1/preview", body: wire.FeedInput{Feed: storemodel.Feed{URL: a.url()}}, onlyReads: true})
		})
		s.command(source, func(via http.RoundTripper) { s.readAll(via, d) })

		s.writeConfig("")
		s.unsetBlogVariables()
		s.command(s.source(), s.listWithoutVariables)
	})
	s.stopped()
	s.start()
	s.checkFile(before, nil)
}

// readBesideDaemon edits the daemon's file, and reads without reloading it.
func (s *sim) readBesideDaemon() {
	d, before := s.drawDraft(), s.showFile()
	s.say("commands read while the daemon's file has the draft")
	s.changingNothing(func() {
		s.write(s.source().File, d.objects)
		s.readAll(nil, d)
		if s.storage.isShared() {
			s.command(s.source(), func(via http.RoundTripper) { s.readAll(via, d) })
		}
		s.writeConfig("")
		s.dryRun(nil, draft{})
	})
	s.checkFile(before, nil)
}

// command is one run of the CLI. The daemon here has no socket in the data directory, so it opens the store.
func (s *sim) command(source config.Source, do func(via http.RoundTripper)) {
	conn, err := daemon.Connect(netguard.WithNetwork(s.t.Context(), s.network), source, s.note)
	s.must(err)
	defer func() { s.must(conn.Close()) }()
	do(conn)
}

func (s *sim) changingNothing(do func()) {
	s.settle()
	before := s.stored()
	do()
	s.settle()
	if s.stored() != before {
		s.failf("commands that only read have changed what is stored")
	}
}

func (s *sim) readAll(via http.RoundTripper, d draft) {
	for _, path := range []string{"status", "feeds", "webhooks", "deliveries", "opml", "explain?search=post", "backup"} {
		s.call(request{via: via, route: "GET /v1/" + path})
	}
	s.dryRun(via, d)
}

func (s *sim) dryRun(via http.RoundTripper, d draft) {
	var result wire.TestResult
	s.call(request{via: via, route: "POST " + s.admin().pager.path() + "/ping", body: wire.Test{DryRun: true}, reply: &result, onlyReads: true})
	if told := strings.Contains(strings.Join(result.Warnings, " "), "differs"); told != d.differs {
		s.failf("the file differs: %t, and a dry run warns %q", d.differs, result.Warnings)
	}
}

// listWithoutVariables checks that a missing variable concerns only the feeds that use it.
func (s *sim) listWithoutVariables(via http.RoundTripper) {
	var shown wire.List[wire.Feed]
	s.call(request{via: via, route: "GET /v1/feeds", reply: &shown})
	for _, f := range s.feeds {
		isDisabled := slices.ContainsFunc(shown.Data, func(v wire.Feed) bool { return v.ID == f.id && v.Health == wire.HealthDisabled })
		if f.active() && !f.usesVariable && isDisabled {
			s.failf("%s is disabled for lack of a variable that it does not use", f)
		}
	}
}
