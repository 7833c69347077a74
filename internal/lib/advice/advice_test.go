package advice

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// sources are the folders whose messages can reach a page of the console.
var sources = []string{"internal/admin", "internal/validate", "internal/netguard", "internal/lib", "internal/server/console", "poller", "notifier"}

// messages returns the string literals of the sources' own code that have several words.
func messages(t *testing.T) (all []string) {
	root := os.DirFS("../../..")
	collect := func(n ast.Node) bool {
		if literal, ok := n.(*ast.BasicLit); ok && literal.Kind == token.STRING && strings.Contains(literal.Value, " ") {
			text, _ := strconv.Unquote(literal.Value)
			all = append(all, text)
		}
		return true
	}
	for _, folder := range sources {
		err := fs.WalkDir(root, folder, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.Contains(path, "test") || strings.Contains(path, "/advice/") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), "../../../"+path, nil, 0)
			if err == nil {
				ast.Inspect(file, collect)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return all
}

// foreign matches a command, a flag, and the names in the API of the settings that the forms label otherwise.
var foreign = regexp.MustCompile("`feedlatch |feedlatch (feeds|webhooks|keys|users|deliveries) |[ (]--[a-z]|use force|force=|select\\.[a-z]|" +
	"keepCredentials|allow_private|may_be_empty|date_format|announce_since|expect_every|failing_after|full_text|dedupe_by|all_feeds|minSchedule")

// neverShown begin the messages that only a log, the API or a command gives.
var neverShown = []string{
	"an API key is needed", "the secrets in URLs can be exported", "no daemon is running", "a backup holds every secret",
	"delivery failed for good", "delivered more", "deliveries expired unsent",
}

func TestTheConsoleHasItsOwnWordsForEachMessage(t *testing.T) {
	for _, message := range messages(t) {
		shown := !slices.ContainsFunc(neverShown, func(start string) bool { return strings.HasPrefix(message, start) })
		if word := foreign.FindString(ForConsole(message)); shown && word != "" {
			t.Errorf("add a phrase for %q in: %s", word, message)
		}
	}
}

func TestEachSurfaceGetsItsWords(t *testing.T) {
	const message = "select.date_format fits no date; to add it all the same, use force"
	if got := ForCommand(message); got != "select.date_format fits no date; to add it all the same, use --force" {
		t.Errorf("a command says %q", got)
	}
	if got := ForConsole(message); got != "the date format fits no date; to add it all the same, press “Add by force”" {
		t.Errorf("the console says %q", got)
	}
}

// The console may word a message that it has worded already, as when a notice is made of one.
func TestWordingAgainChangesNothing(t *testing.T) {
	for _, p := range phrases {
		if once := ForConsole(p.written); ForConsole(once) != once {
			t.Errorf("%q becomes %q", once, ForConsole(once))
		}
	}
}
