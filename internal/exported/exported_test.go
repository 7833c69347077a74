package exported

import (
	"errors"
	"flag"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	// These make go test run again, and not answer from its cache, when they change.
	_ "github.com/feedlatch/feedlatch/notifier"
	_ "github.com/feedlatch/feedlatch/poller"
)

var update = flag.Bool("update", false, "rewrite testdata/api.txt")

func TestTheAPIIsAsPromised(t *testing.T) {
	compiled := compile(t, public...)
	var a api
	for _, path := range public {
		pkg, err := compiled.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		a.read(pkg)
	}
	for _, leak := range a.leaks {
		t.Error(leak)
	}
	slices.Sort(a.lines)
	const golden = "testdata/api.txt"
	if *update {
		if err := os.WriteFile(golden, []byte(strings.Join(a.lines, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	data, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	promised := strings.Split(strings.TrimSpace(string(data)), "\n")
	for _, line := range promised {
		if !slices.Contains(a.lines, line) {
			t.Errorf("promised, and now changed or gone: %s", line)
		}
	}
	for _, line := range a.lines {
		if !slices.Contains(promised, line) {
			t.Errorf("new; to promise it for ever, run this test with -update: %s", line)
		}
	}
}

// So the list of store's names pins those of model too.
func TestStoreRepeatsEachNameOfModel(t *testing.T) {
	compiled := compile(t, storePath)
	store, storeErr := compiled.Import(storePath)
	model, modelErr := compiled.Import(modelPath)
	if err := errors.Join(storeErr, modelErr); err != nil {
		t.Fatal(err)
	}
	for _, name := range model.Scope().Names() {
		original, repeated := model.Scope().Lookup(name), store.Scope().Lookup(name)
		if original.Exported() && (repeated == nil || !types.Identical(original.Type(), repeated.Type())) {
			t.Errorf("store has no alias of model.%s", name)
		}
	}
}

func TestLeaksAreFound(t *testing.T) {
	imports := []string{"io", "go.etcd.io/bbolt", "github.com/robfig/cron/v3", module + "internal/wire", storePath}
	compiled := compile(t, imports...)
	for declaration, leaks := range map[string]bool{
		"type T interface{ M() }":                                           true,
		"func F(interface{ M() }) {}":                                       true,
		"func F(*bbolt.Tx) {}":                                              true,
		"type T int; func (T) M() (c []cron.Entry)":                         true,
		"type T struct{ F map[string]wire.Feed }":                           true,
		"type T struct{ bbolt.DB }":                                         true,
		"type T struct{ hidden }; type hidden struct{}":                     true,
		"type T = wire.Feed":                                                true,
		"type T = hidden; type hidden int":                                  true,
		"var V = bbolt.DefaultOptions":                                      true,
		`const C = wire.NullString("")`:                                     true,
		"func F() hidden; type hidden int":                                  true,
		"func F() iter[wire.Feed]; type iter[T any] = func(T)":              true,
		"func F(struct{ F chan wire.Feed })":                                true,
		"func F(w io.Writer, s *store.Store, f store.Feed) error":           false,
		"type T struct{ db *bbolt.DB; F func(name int) }":                   false,
		"type hidden int; func (hidden) M(*bbolt.Tx) {}; func f(wire.Feed)": false,
	} {
		var a api
		a.read(sample(t, compiled, imports, declaration))
		found := len(a.leaks) > 0
		if found != leaks {
			t.Errorf("%s: found %q", declaration, a.leaks)
		}
	}
}

// compile builds the packages, and returns an importer of them and their dependencies.
func compile(t *testing.T, paths ...string) types.Importer {
	list := exec.Command("go", append([]string{"list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}, paths...)...)
	list.Stderr = os.Stderr
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		files[path] = file
	}
	return importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(files[path])
	})
}

// sample returns a public package that holds only the declarations.
func sample(t *testing.T, compiled types.Importer, imports []string, declarations string) *types.Package {
	source := "package poller\nimport (\"" + strings.Join(imports, `"; "`) + "\")\n" + declarations
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "sample.go", source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	config := types.Config{Importer: compiled, IgnoreFuncBodies: true, DisableUnusedImportCheck: true}
	pkg, err := config.Check(module+"poller", files, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return pkg
}
