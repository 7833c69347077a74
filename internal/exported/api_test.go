package exported

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

const (
	module    = "github.com/feedlatch/feedlatch/"
	storePath = module + "store"

	// modelPath has the domain types. Each of its names is also one of store's,
	// and is listed as that.
	modelPath = module + "store/model"
)

var public = []string{module + "notifier", module + "poller", storePath}

// An api has a line for each exported name, field and method.
type api struct {
	lines, leaks []string

	pkg  *types.Package // being read
	name string         // being described
}

func (a *api) read(pkg *types.Package) {
	a.pkg = pkg
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		if object.Exported() {
			a.object(object)
		}
	}
}

func (a *api) object(object types.Object) {
	a.name = object.Name()
	switch object := object.(type) {
	case *types.Func:
		a.add(a.typeOf(object.Type()))
	case *types.Var:
		a.add("var", a.typeOf(object.Type()))
	case *types.Const:
		typeName := a.typeOf(object.Type())
		if strings.HasPrefix(typeName, "untyped ") {
			typeName = ""
		}
		a.add("const", typeName, "=", object.Val().ExactString())
	case *types.TypeName:
		named, isNamed := types.Unalias(object.Type()).(*types.Named)
		isOwn := isNamed && named.Obj().Name() == a.name && home(named.Obj()) == a.pkg.Path()
		if isOwn {
			a.definition(named)
		} else {
			a.add("type =", a.typeOf(object.Type()))
		}
	}
}

// home returns the path of the package under which a type is listed.
func home(name *types.TypeName) string {
	switch {
	case name.Pkg() == nil:
		return ""
	case name.Pkg().Path() == modelPath:
		return storePath
	}
	return name.Pkg().Path()
}

func (a *api) definition(named *types.Named) {
	name := named.Obj().Name()
	if body, isStruct := named.Underlying().(*types.Struct); isStruct {
		a.add("type struct")
		a.fields(name, body)
	} else {
		a.add("type", a.typeOf(named.Underlying()))
	}
	for method := range named.Methods() {
		if !method.Exported() {
			continue
		}
		receiver := name
		if _, isPointer := method.Signature().Recv().Type().(*types.Pointer); isPointer {
			receiver = "*" + name
		}
		a.name = "(" + receiver + ")." + method.Name()
		if method.Name() == "Internal" {
			a.add("is not promised")
			continue
		}
		a.add(a.typeOf(method.Type()))
	}
}

func (a *api) fields(owner string, body *types.Struct) {
	for i := range body.NumFields() {
		field, tag := body.Field(i), body.Tag(i)
		if tag != "" {
			tag = "`" + tag + "`"
		}
		switch {
		case field.Embedded():
			a.name = owner
			a.add("embeds", a.typeOf(field.Type()), tag)
		case field.Exported():
			a.name = owner + "." + field.Name()
			a.add(a.typeOf(field.Type()), tag)
		}
	}
}

func (a *api) add(words ...string) {
	description := strings.Join(strings.Fields(strings.Join(words, " ")), " ")
	a.lines = append(a.lines, a.pkg.Name()+"."+a.name+" "+description)
}

func (a *api) leak(what string) {
	a.leaks = append(a.leaks, a.pkg.Name()+"."+a.name+" exposes "+what)
}

// typeOf checks and prints a type, without the names of parameters, which are free to change.
func (a *api) typeOf(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		return t.Name()
	case *types.Named:
		return a.named(t)
	case *types.Pointer:
		return "*" + a.typeOf(t.Elem())
	case *types.Slice:
		return "[]" + a.typeOf(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), a.typeOf(t.Elem()))
	case *types.Map:
		return "map[" + a.typeOf(t.Key()) + "]" + a.typeOf(t.Elem())
	case *types.Chan:
		arrows := map[types.ChanDir]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}
		return arrows[t.Dir()] + a.typeOf(t.Elem())
	case *types.Signature:
		return a.signature(t)
	case *types.Struct:
		var fields []string
		for field := range t.Fields() {
			fields = append(fields, field.Name()+" "+a.typeOf(field.Type()))
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	case *types.Interface:
		if t.Empty() {
			return "any"
		}
		a.leak("an interface, which could never gain a method")
	default:
		a.leak(t.String() + ", which this test cannot pin")
	}
	return t.String()
}

func (a *api) named(t *types.Named) string {
	name, path := t.Obj().Name(), home(t.Obj())
	if path == "" {
		return name // error
	}
	host, _, _ := strings.Cut(path, "/")
	isStandard := !strings.Contains(host, ".")
	switch {
	case !t.Obj().Exported():
		a.leak("the unexported " + name)
	case !isStandard && !slices.Contains(public, path):
		a.leak(t.String() + ", which is internal or another project's")
	}
	for argument := range t.TypeArgs().Types() {
		name += "[" + a.typeOf(argument) + "]"
	}
	switch path {
	case a.pkg.Path():
		return name
	case storePath:
		return "store." + name
	}
	return t.Obj().Pkg().Name() + "." + name
}

func (a *api) signature(f *types.Signature) string {
	params, results := a.tuple(f.Params()), a.tuple(f.Results())
	if f.Variadic() {
		last := len(params) - 1
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	printed := "func(" + strings.Join(params, ", ") + ")"
	switch len(results) {
	case 0:
		return printed
	case 1:
		return printed + " " + results[0]
	}
	return printed + " (" + strings.Join(results, ", ") + ")"
}

func (a *api) tuple(variables *types.Tuple) (printed []string) {
	for v := range variables.Variables() {
		printed = append(printed, a.typeOf(v.Type()))
	}
	return printed
}
