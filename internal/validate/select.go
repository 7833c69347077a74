package validate

import (
	"strings"

	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store/model"
)

func (k *Checker) selectors(s model.Selectors) model.Selectors {
	for _, part := range s.Parts() {
		*part.CSS = strings.TrimSpace(*part.CSS)
		if *part.CSS == "" {
			continue
		}
		if err := poller.CheckSelector(s.Item, *part.CSS); err != nil {
			k.Invalid("select."+part.Name, "%v", err)
		}
	}
	if s.Item == "" && s != (model.Selectors{}) {
		k.Invalid("select.item", "select needs item, the selector that matches each entry of the page, such as article")
	}
	return s
}
