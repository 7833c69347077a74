package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/internal/testkit/pgtest"
)

func TestManage(t *testing.T) {
	t.Parallel()
	const dir = "testdata/manage"
	t.Run("up", func(t *testing.T) {
		t.Parallel()
		runScripts(t, scriptsIn(t, dir, "feeds", "reload"), true, nil)
	})
	t.Run("down", func(t *testing.T) {
		t.Parallel()
		runScripts(t, scriptsIn(t, dir, "queued"), false, nil)
	})
	for name, up := range map[string]bool{"up": true, "down": false} {
		t.Run(name+" on PostgreSQL", func(t *testing.T) {
			long.Only(t)
			t.Parallel()
			pgtest.Require(t)
			runScripts(t, scriptsIn(t, dir), up, func() string { return pgtest.URL(t) })
		})
	}
}

func TestScript(t *testing.T) {
	t.Parallel()
	runScripts(t, scriptsIn(t, "testdata/script", "run", "once", "config"), false, nil)
}

// scriptsIn returns every script of a directory in a long run, and otherwise the named ones.
func scriptsIn(t *testing.T, dir string, names ...string) (files []string) {
	for _, name := range long.Or(names, []string{"*"}) {
		found, _ := filepath.Glob(filepath.Join(dir, name+".txtar"))
		if len(found) == 0 {
			t.Fatalf("%s has no script %s", dir, name)
		}
		files = append(files, found...)
	}
	return files
}

// commands are what scripts have besides testscript's own. The publisher is at
// $PUB and serves the script's files too, and the receiver is at $HOOK. [up] and
// [down] tell the runs of a management script apart, and so does [postgres].
var commands = map[string]func(s *script, args []string){
	// feedlatch ARG...: runs it, and expects status 0.
	"feedlatch": func(s *script, args []string) { s.expect(0, args) },
	// exits STATUS ARG...: runs feedlatch, and expects that status.
	"exits": func(s *script, args []string) { s.expect(s.number(args[0]), args[1:]) },
	// eventually PATTERN ARG...: runs feedlatch until its output matches.
	"eventually": (*script).eventually,
	// capture VARIABLE PATTERN: keeps the first group that matches the last standard output.
	"capture": func(s *script, args []string) {
		match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(s.ReadFile("stdout"))
		if match == nil {
			s.Fatalf("no match for %q in stdout", args[1])
		}
		s.Setenv(args[0], match[1])
	},

	// daemon [ARG...]: starts feedlatch run under the name "daemon", and waits until it answers.
	"daemon": func(s *script, args []string) { s.processes["daemon"] = s.home().daemon(args...) },
	// deliver: sends what is due. A daemon does that by itself, and else feedlatch once does.
	"deliver": func(s *script, _ []string) {
		if s.processes["daemon"] == nil {
			if status := exitStatus(s.Exec(binary, "once")); status != 0 && status != 1 {
				s.Fatalf("feedlatch once exited with %d", status)
			}
		}
	},
	// start NAME ARG...: starts feedlatch in the background.
	"start": func(s *script, args []string) { s.processes[args[0]] = start(s, s.home().command(args[1:]...)) },
	// await NAME PATTERN: waits for a process to write a match. All its output becomes stdout.
	"await": func(s *script, args []string) {
		s.processes[args[0]].await(args[1])
		fmt.Fprint(s.Stdout(), s.processes[args[0]].output())
	},
	// terminate NAME: sends SIGTERM, and expects status 0.
	"terminate": func(s *script, args []string) {
		s.processes[args[0]].stop()
		delete(s.processes, args[0])
	},

	// publish FEED TITLE...: adds posts to $PUB/FEED.
	"publish": func(s *script, args []string) {
		for _, title := range args[1:] {
			s.publisher.publish(args[0], s.unescape(title))
		}
	},
	// retitle FEED TITLE: edits the newest post of $PUB/FEED.
	"retitle": func(s *script, args []string) { s.publisher.retitle(args[0], args[1]) },
	// serve FEED STATUS: sets the status of $PUB/FEED.
	"serve": func(s *script, args []string) { s.publisher.serve(args[0], s.number(args[1])) },
	// reply HOOK STATUS [BODY]: sets what $HOOK/HOOK answers.
	"reply": func(s *script, args []string) {
		s.receiver.reply(args[0], s.number(args[1]), s.unescape(strings.Join(args[2:], " ")))
	},
	// received HOOK N: waits for N requests, and fails if there are more. The last becomes stdout.
	"received": func(s *script, args []string) {
		want := s.number(args[1])
		requests := s.receiver.await(args[0], func(r []request) bool { return len(r) >= want })
		if len(requests) > want {
			s.Fatalf("hook %s has %d requests", args[0], len(requests))
		}
		for _, last := range requests[max(0, want-1):] {
			s.Check(last.header.Write(s.Stdout()))
			fmt.Fprintf(s.Stdout(), "\n%s\n", last.body)
		}
	},
}

// A script is the state of one script's run.
type script struct {
	*testscript.TestScript
	publisher *publisher
	receiver  *receiver
	processes map[string]*process
}

// setup is the tester for what exists before a script's first line.
type setup struct{ *testscript.Env }

func (s setup) Fatalf(format string, args ...any) { s.T().Fatal(fmt.Sprintf(format, args...)) }
func (s setup) Cleanup(f func())                  { s.Defer(f) }
func (s *script) Cleanup(f func())                { s.Defer(f) }

// runScripts gives each script a database from newDatabase, or a file if that is nil.
func runScripts(t *testing.T, files []string, up bool, newDatabase func() string) {
	params := testscript.Params{
		Files: files,
		Cmds:  map[string]func(*testscript.TestScript, bool, []string){},
		Condition: func(name string) (bool, error) {
			if name == "postgres" {
				return newDatabase != nil, nil
			}
			if name != "up" && name != "down" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return up == (name == "up"), nil
		},
		Setup: func(env *testscript.Env) error {
			t := setup{env}
			h := newHome(t, env.WorkDir)
			s := &script{publisher: newPublisher(t, env.WorkDir), receiver: newReceiver(t), processes: map[string]*process{}}
			h.env = append(h.env, "PUB="+s.publisher.URL, "HOOK="+s.receiver.URL, "TMPDIR="+env.Getenv("TMPDIR"))
			if newDatabase != nil {
				h.env = append(h.env, "FEEDLATCH_DATABASE="+newDatabase())
			}
			env.Vars, env.Values["script"] = append(env.Vars, h.env...), s
			if up {
				p := h.daemon()
				s.processes["daemon"] = p
				env.Defer(func() {
					if s.processes["daemon"] == p {
						p.stop()
					}
				})
			}
			return nil
		},
	}
	for name, run := range commands {
		params.Cmds[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf("%s cannot be negated; for a failure, use: exits STATUS", name)
			}
			s := ts.Value("script").(*script)
			s.TestScript, s.receiver.t = ts, s
			run(s, args)
		}
	}
	testscript.Run(t, params)
}

// home returns the script's directory with its environment as it is now.
func (s *script) home() *home {
	s.Check(s.Exec("env")) // testscript has no other way to list it
	return &home{t: s, dir: s.Getenv("WORK"), env: strings.Split(strings.TrimSpace(s.ReadFile("stdout")), "\n")}
}

func (s *script) expect(want int, args []string) {
	if err := s.Exec(binary, args...); exitStatus(err) != want {
		s.Fatalf("want exit status %d, got %d (%v)", want, exitStatus(err), err)
	}
}

// eventually is for state that only the binary can show. Each run takes long
// enough that there is no need to pause between two.
func (s *script) eventually(args []string) {
	re, h := regexp.MustCompile("(?m)"+args[0]), s.home()
	for deadline := time.Now().Add(waitLimit); !re.MatchString(h.run(args[1:]...)); {
		if time.Now().After(deadline) {
			s.Fatalf("never matched %q:\n%s", args[0], h.run(args[1:]...))
		}
	}
	s.expect(0, args[1:])
}

func (s *script) number(arg string) int {
	n, err := strconv.Atoi(arg)
	s.Check(err)
	return n
}

// unescape reads Go's escapes, so that a script can hold control characters.
func (s *script) unescape(arg string) string {
	text, err := strconv.Unquote(`"` + strings.ReplaceAll(arg, `"`, `\"`) + `"`)
	s.Check(err)
	return text
}
