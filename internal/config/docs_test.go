package config

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/feedlatch/feedlatch/notifier"
)

const root = "../.."

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func schema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	s, err := jsonschema.NewCompiler().Compile(filepath.Join(root, "config.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func holdToSchema(s *jsonschema.Schema, content string) error {
	data, err := yaml.YAMLToJSON([]byte(content))
	var value any
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err != nil {
		return err
	}
	return s.Validate(value)
}

// examples returns the example file as it is and with its commented settings
// switched on, and each YAML block of the manual.
func examples(t *testing.T) map[string]string {
	example := read(t, filepath.Join(root, "config.example.yaml"))
	all := map[string]string{
		"example":     example,
		"uncommented": regexp.MustCompile(`(?m)^( *)# ( *(- )?[a-z_]+: )`).ReplaceAllString(example, "$1$2"),
	}
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*", "*.md"))
	for _, page := range append(pages, filepath.Join(root, "README.md")) {
		for i, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(read(t, page), -1) {
			all[strings.TrimPrefix(page, root)+strings.Repeat("'", i)] = block[1]
		}
	}
	return all
}

func TestExamplesLoadAndMatchTheSchema(t *testing.T) {
	s := schema(t)
	for name, content := range examples(t) {
		t.Run(name, func(t *testing.T) {
			for _, v := range variable.FindAllStringSubmatch(content, -1) {
				if strings.Contains(v[1], ":-") {
					continue
				}
				if t.Setenv(v[1], "sample"); strings.HasSuffix(v[1], "URL") {
					t.Setenv(v[1], "https://example.org/hooks/"+v[1])
				}
			}
			if _, _, err := write(t, content).LoadSettings(); err != nil {
				t.Error(err)
			}
			if err := holdToSchema(s, content); err != nil {
				t.Error(err)
			}
		})
	}
}

func loaderKeys(key string, t reflect.Type) (keys []string) {
	for t.Kind() == reflect.Slice || t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() == reflect.Struct && t != reflect.TypeFor[network]() && !strings.HasSuffix(key, ".all.all") {
		for name, field := range fieldsOf(reflect.New(t).Elem()) {
			keys = append(append(keys, child(key, name)), loaderKeys(child(key, name), field.Type())...)
		}
	}
	return keys
}

func schemaKeys(key string, s *jsonschema.Schema) (keys []string) {
	if s == nil || strings.HasSuffix(key, ".all.all") { // A rule's members are rules, without end.
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		keys = append(append(keys, child(key, name)), schemaKeys(child(key, name), s.Properties[name])...)
	}
	for _, inner := range append(s.AnyOf, s.Ref, s.Items2020) {
		keys = append(keys, schemaKeys(key, inner)...)
	}
	return keys
}

func TestSchemaHasTheLoadersKeys(t *testing.T) {
	s := schema(t)
	want := slices.Sorted(slices.Values(loaderKeys("", reflect.TypeFor[file]())))
	if diff := cmp.Diff(want, slices.Sorted(slices.Values(schemaKeys("", s)))); diff != "" {
		t.Error(diff)
	}
	for _, format := range notifier.Formats() {
		if err := holdToSchema(s, "webhooks: [{url: x, format: "+format+"}]"); err != nil {
			t.Error(err)
		}
	}
	for _, wrong := range []string{"lisen: x", "feeds: [{name: a}]", "polling: {timeout: 10}", "webhooks: [{url: 'https://example.org', format: fax}]"} {
		if _, err := write(t, wrong).Load(); err == nil || holdToSchema(s, wrong) == nil {
			t.Errorf("%q was accepted by the loader or the schema", wrong)
		}
	}
}
