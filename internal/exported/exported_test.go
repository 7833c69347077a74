package exported

import (
	"cmp"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite testdata/api.txt")

const module = "github.com/feedlatch/feedlatch/"

var public = []string{"notifier", "poller", "store"}

func TestTheAPIIsAsPromised(t *testing.T) {
	var a api
	for _, pkg := range public {
		paths, _ := filepath.Glob(filepath.Join("..", "..", pkg, "*.go"))
		for _, p := range paths {
			if !strings.HasSuffix(p, "_test.go") {
				a.read(t, p, nil)
			}
		}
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

func TestLeaksAreFound(t *testing.T) {
	for declaration, leaks := range map[string]bool{
		"type T interface{ M() }":                         true,
		"func F(interface{ M() }) {}":                     true,
		"func F(*bolt.Tx) {}":                             true,
		"func (T) M() (c []cron.Entry)":                   true,
		"type T struct{ F map[string]wire.Feed }":         true,
		"type T struct{ bolt.DB }":                        true,
		"type T struct{ hidden }; type hidden struct{}":   true,
		"type T = wire.Feed":                              true,
		"var V = bolt.DefaultOptions":                     true,
		"const C = wire.MaxBody":                          true,
		"func F() hidden; type hidden int":                true,
		"func F(w io.Writer, s *store.Store) error":       false,
		"type T struct{ db *bolt.DB; F func(name int) }":  false,
		"func (hidden) M(*bolt.Tx) {}; func f(wire.Feed)": false,
	} {
		var a api
		a.read(t, "sample.go", `package p
import ("io"; bolt "go.etcd.io/bbolt"; "github.com/robfig/cron/v3"; "`+module+`internal/wire"; "`+module+`store")
`+declaration)
		if len(a.leaks) > 0 != leaks {
			t.Errorf("%s: found %q", declaration, a.leaks)
		}
	}
}

// An api has a line for each exported name, field and method.
type api struct {
	lines, leaks []string

	pkg     string          // of the file being read
	allowed map[string]bool // those of its imports that the API may name
}

func (a *api) read(t *testing.T, name string, source any) {
	file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	a.pkg, a.allowed = file.Name.Name, map[string]bool{}
	for _, spec := range file.Imports {
		imported := strings.Trim(spec.Path.Value, `"`)
		host, _, _ := strings.Cut(imported, "/")
		local := cmp.Or(spec.Name, ast.NewIdent(path.Base(strings.TrimSuffix(imported, "/v2"))))
		a.allowed[local.Name] = !strings.Contains(host, ".") || slices.Contains(public, strings.TrimPrefix(imported, module))
	}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			a.function(decl)
		case *ast.GenDecl:
			a.group(decl)
		}
	}
}

func (a *api) function(f *ast.FuncDecl) {
	name := f.Name.Name
	if f.Recv != nil {
		receiver := types.ExprString(f.Recv.List[0].Type)
		if !ast.IsExported(strings.TrimPrefix(receiver, "*")) {
			return
		}
		name = "(" + receiver + ")." + name
	}
	if f.Name.IsExported() {
		a.add(name, a.typeOf(name, f.Type))
	}
}

func (a *api) group(decl *ast.GenDecl) {
	last := new(ast.ValueSpec) // which a constant without a value repeats
	for position, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			if spec.Name.IsExported() {
				a.definition(spec)
			}
		case *ast.ValueSpec:
			if spec.Values != nil || decl.Tok == token.VAR {
				last = spec
			}
			for i, name := range spec.Names {
				if name.IsExported() {
					a.add(name.Name, decl.Tok.String(), a.typeOf(name.Name, last.Type), a.value(name.Name, last.Values, i, position))
				}
			}
		}
	}
}

func (a *api) value(name string, values []ast.Expr, i, position int) string {
	if i >= len(values) {
		return ""
	}
	a.check(name, values[i], false)
	if call, ok := values[i].(*ast.CallExpr); ok && types.ExprString(call.Fun) == "errors.New" {
		return "error" // its wording is not promised
	}
	return "= " + strings.ReplaceAll(types.ExprString(values[i]), "iota", fmt.Sprint(position))
}

func (a *api) definition(spec *ast.TypeSpec) {
	name := spec.Name.Name
	body, ok := spec.Type.(*ast.StructType)
	switch {
	case spec.Assign.IsValid():
		a.add(name, "type =", a.typeOf(name, spec.Type))
		return
	case !ok:
		a.add(name, "type", a.typeOf(name, spec.Type))
		return
	}
	a.add(name, "type struct")
	for _, field := range body.Fields.List {
		tag := cmp.Or(field.Tag, new(ast.BasicLit)).Value
		if field.Names == nil {
			a.add(name, "embeds", a.typeOf(name, field.Type), tag)
		}
		for _, id := range field.Names {
			if id.IsExported() {
				a.add(name+"."+id.Name, a.typeOf(name+"."+id.Name, field.Type), tag)
			}
		}
	}
}

func (a *api) add(name string, words ...string) {
	a.lines = append(a.lines, a.pkg+"."+name+" "+strings.Join(strings.Fields(strings.Join(words, " ")), " "))
}

// typeOf checks and prints a type, without the names of parameters, which are free to change.
func (a *api) typeOf(name string, e ast.Expr) string {
	if e == nil {
		return ""
	}
	ast.Inspect(e, func(n ast.Node) bool {
		if f, ok := n.(*ast.FuncType); ok {
			f.Params, f.Results = unnamed(f.Params), unnamed(f.Results)
		}
		return true
	})
	a.check(name, e, true)
	return types.ExprString(e)
}

func unnamed(fields *ast.FieldList) *ast.FieldList {
	out := new(ast.FieldList)
	for _, f := range cmp.Or(fields, out).List {
		for range max(len(f.Names), 1) {
			out.List = append(out.List, &ast.Field{Type: f.Type})
		}
	}
	return out
}

func (a *api) check(name string, e ast.Expr, isType bool) {
	leak := func(what string) { a.leaks = append(a.leaks, a.pkg+"."+name+" exposes "+what) }
	ast.Inspect(e, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.InterfaceType:
			leak("an interface, which could never gain a method")
			return false
		case *ast.SelectorExpr:
			if !a.allowed[types.ExprString(n.X)] {
				leak(types.ExprString(n) + ", which is internal or another project's")
			}
			return false
		case *ast.Ident:
			if isType && !n.IsExported() && types.Universe.Lookup(n.Name) == nil {
				leak("the unexported " + n.Name)
			}
		}
		return true
	})
}
