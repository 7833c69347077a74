package poller

import (
	"reflect"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// fillFields gives each field below v a value of its own, and calls filled after each.
func fillFields(t *testing.T, v reflect.Value, path string, filled func(path string)) {
	switch field := v.Addr().Interface().(type) {
	case *time.Time:
		*field = time.Date(1700+30*len(path), 1, 2, 3, 4, 5, len(path), time.UTC)
	case *[]byte:
		*field = []byte(path + "\x00\xff")
	case *[]string:
		*field = []string{path, ""}
	case *[]int64:
		*field = []int64{int64(len(path)) << 20, 0}
	case *map[string]string:
		*field = map[string]string{path: "", "name": path}
	case *string:
		*field = path + string(make([]byte, 100))
	case *bool:
		*field = true
	case *int, *int64, *time.Duration:
		v.SetInt(int64(len(path)) << 20)
	default:
		if v.Kind() == reflect.Pointer {
			v.Set(reflect.New(v.Type().Elem()))
			filled(path)
			v = v.Elem()
		}
		if v.Kind() != reflect.Struct {
			t.Fatalf("%s has a type that this test does not know", path)
		}
		for i := range v.NumField() {
			fillFields(t, v.Field(i), path+"."+v.Type().Field(i).Name, filled)
		}
	}
	filled(path)
}

// A field of a kind that compact cannot write fails this.
func TestCompactFeedKeepsEveryField(t *testing.T) {
	var info model.FeedInfo
	equal(t, "an empty feed", compact(&info).expand(), &info)
	fillFields(t, reflect.ValueOf(&info).Elem(), "FeedInfo", func(path string) {
		if !reflect.DeepEqual(compact(&info).expand(), &info) {
			t.Fatalf("%s is lost", path)
		}
	})
}

func TestPolledAtChangesNothingElse(t *testing.T) {
	info := model.FeedInfo{Feed: model.Feed{URL: "https://www.example.org/feed"}, Status: model.FeedStatus{Title: "A"}}
	before := compact(&info)
	info.Status.LastPollAt = time.Date(2027, 1, 2, 3, 4, 5, 6, time.UTC)
	after := before.polledAt(info.Status.LastPollAt)
	equal(t, "feed", after.expand(), &info)
	equal(t, "site", after.place().site, "example.org")
}
