package validate

import (
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/css"
	"github.com/feedlatch/feedlatch/store/model"
)

func (k *Checker) selectors(s model.Selectors) model.Selectors {
	for _, part := range s.Parts() {
		*part.CSS = k.selector("select."+part.Name, *part.CSS)
	}
	if s.Item == "" && s != (model.Selectors{}) {
		k.Invalid("select.item", "select needs item, the selector that matches each entry of the page, such as article")
	}
	return s
}

func (k *Checker) selector(field, selector string) string {
	selector = strings.TrimSpace(selector)
	if selector == "" {
		return ""
	}
	if _, err := css.Compile(selector); err != nil {
		k.Invalid(field, "%v", err)
	}
	return selector
}
