package config

import (
	"reflect"
)

// Changed returns the keys of the settings in which next differs from c.
func (c *Config) Changed(next *Config) []string {
	return differences("", reflect.ValueOf(c.settings), reflect.ValueOf(next.settings))
}

func differences(key string, a, b reflect.Value) (keys []string) {
	if a.Kind() != reflect.Struct {
		if !reflect.DeepEqual(a.Interface(), b.Interface()) {
			keys = []string{key}
		}
		return keys
	}
	for i := range a.NumField() {
		keys = append(keys, differences(child(key, a.Type().Field(i).Tag.Get("yaml")), a.Field(i), b.Field(i))...)
	}
	return keys
}
