package validate

import (
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/css"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

func (k *Checker) selectors(in wire.Selectors) model.Selectors {
	s := model.Selectors{
		Item:  k.selector("select.item", in.Item),
		Title: k.selector("select.title", in.Title),
		Link:  k.selector("select.link", in.Link),
		Date:  k.selector("select.date", in.Date),
		Text:  k.selector("select.text", in.Text),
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
