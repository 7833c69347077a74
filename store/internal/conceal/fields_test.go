package conceal

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestASettingOfAnyShapeIsRewrittenUnlessItIsListed(t *testing.T) {
	type Pair struct{ Left, Right string }
	type Settings struct {
		Plain, Text string
		List        []string
		Empty       []string
		Map         map[string]string
		Pairs       []Pair
		Pointer     *Pair
		At          time.Time
	}
	type object struct{ Settings }
	at := time.Now()
	filled := func(text string) object {
		return object{Settings{
			Plain: "plain", Text: text, List: []string{text}, Empty: []string{}, Map: map[string]string{"key": text},
			Pairs: []Pair{{text, text}}, Pointer: &Pair{text, text}, At: at,
		}}
	}
	original := filled("token")
	got := original
	rewrite(strings.ToUpper).fieldsExcept(&got, []string{"Plain"})
	if diff := cmp.Diff(filled("TOKEN"), got); diff != "" {
		t.Errorf("rewritten (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(filled("token"), original); diff != "" {
		t.Errorf("the original has changed:\n%s", diff)
	}
}

func TestEachPlainFieldExists(t *testing.T) {
	for object, names := range map[reflect.Type][]string{
		reflect.TypeFor[model.Feed]():    plainInFeed,
		reflect.TypeFor[model.Webhook](): plainInWebhook,
	} {
		for _, name := range names {
			if _, found := object.FieldByName(name); !found {
				t.Errorf("%v has no field %s", object, name)
			}
		}
	}
}
