package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// onTerminal runs feedlatch on a terminal that is 70 columns wide, and returns what it shows.
func onTerminal(t *testing.T, h *home, args ...string) string {
	t.Helper()
	return typing(t, h, "", 0, args...)
}

// typing is onTerminal for a command that reads keys, and ends with a status.
func typing(t *testing.T, h *home, keys string, status int, args ...string) string {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		t.Skipf("no pseudo-terminals here: %v", err)
	}
	defer screen.Close()
	fd := int(screen.Fd())
	check(unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	check(unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 70}))
	number, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
	check(err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	check(err)

	cmd := h.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
	check(cmd.Start())
	terminal.Close()
	_, err = screen.WriteString(keys)
	check(err)
	shown, _ := io.ReadAll(screen) // ends with EIO when the command closes its side
	if got := exitStatus(cmd.Wait()); got != status {
		t.Fatalf("exit status %d, want %d: %q", got, status, shown)
	}
	return string(shown)
}

func TestTerminal(t *testing.T) {
	t.Parallel()
	h := newHome(t, t.TempDir())
	var outlines strings.Builder
	for i := range 250 {
		fmt.Fprintf(&outlines, `<outline text="f%d" xmlUrl="http://127.0.0.1/a/long/path/that/does/not/fit/%[1]d"/>`, i)
	}
	h.write("feeds.opml", "<opml><body>"+outlines.String()+"</body></opml>")
	if shown := onTerminal(t, h, "feeds", "import", "feeds.opml", "--allow-private"); !strings.Contains(shown, "100/250") {
		t.Errorf("no progress is shown: %q", shown)
	}

	list := []string{"feeds", "list", "--search", "f249"}
	if shown := onTerminal(t, h, list...); !strings.Contains(shown, "\x1b[36mnew\x1b[0m") || !strings.Contains(shown, "…") {
		t.Errorf("the table has no colour, or is not cut to fit: %q", shown)
	}
	if piped := h.run(list...); regexp.MustCompile("\x1b|…").MatchString(piped) {
		t.Errorf("a pipe gets colour, or cut text: %q", piped)
	}
	h.env = append(h.env, "NO_COLOR=1")
	if shown := onTerminal(t, h, list...); strings.Contains(shown, "\x1b") {
		t.Errorf("NO_COLOR is ignored: %q", shown)
	}
}

func TestRemovingAFeedAsksAtATerminal(t *testing.T) {
	t.Parallel()
	h := newHome(t, t.TempDir())
	h.write("feeds.opml", `<opml><body><outline text="news" xmlUrl="http://127.0.0.1/news"/></body></opml>`)
	h.run("feeds", "import", "feeds.opml", "--allow-private")
	h.run("webhooks", "add", "http://127.0.0.1/room", "--allow-private", "--exclude", "feed=news:sponsored")
	if shown := typing(t, h, "\n", 1, "feeds", "remove", "news"); !regexp.MustCompile(`(?s)exclude.*Go on.*nothing was changed`).MatchString(shown) {
		t.Errorf("it did not warn, ask and stop: %q", shown)
	}
	if shown := typing(t, h, "y\n", 0, "feeds", "remove", "news"); !strings.Contains(shown, "Removed") {
		t.Errorf("it did not go on: %q", shown)
	}
}

func TestCancellingSeveralEntriesAsksAtATerminal(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<rss version="2.0"><channel><item><title>Fog</title></item><item><title>Gale</title></item></channel></rss>`)
	}))
	defer site.Close()
	h := newHome(t, t.TempDir())
	h.run("webhooks", "add", site.URL+"/room", "--allow-private", "--format", "miniflux", "--paused")
	h.run("feeds", "add", site.URL, "--allow-private", "--backfill", "2")
	h.run("once")
	id := regexp.MustCompile(`evt_\w+`).FindString(h.run("deliveries", "list"))
	if shown := typing(t, h, "\n", 1, "deliveries", "cancel", id); !regexp.MustCompile(`(?s)batch of 2.*Go on.*nothing was changed`).MatchString(shown) {
		t.Errorf("it did not warn, ask and stop: %q", shown)
	}
	if shown := typing(t, h, "y\n", 0, "deliveries", "cancel", id); !strings.Contains(shown, "will not be sent") {
		t.Errorf("it did not go on: %q", shown)
	}
}
