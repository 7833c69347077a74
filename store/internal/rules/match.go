package rules

import (
	"fmt"

	"github.com/feedlatch/feedlatch/store/model"
)

// match returns, for each object that the file lists, the id of the stored one
// that it stands for, or zero. stored are those that the file owns already. One
// that was added otherwise is taken over if lookup finds it by its URL, and is a
// conflict if it has only the name.
func match(stored, listed []Identity, lookup Lookup) ([]int64, error) {
	ids := pair(stored, listed)
	owned := map[int64]bool{} // by the file, from now on
	for _, s := range stored {
		owned[s.ID] = true
	}
	for i, l := range listed {
		if ids[i] != 0 {
			continue
		}
		other, _ := lookup(l, FieldURL)
		if other != 0 && !owned[other] {
			ids[i] = other
			owned[other] = true
		}
	}
	// The names and URLs of the file's own objects are about to move, so only the others' can conflict.
	for _, l := range listed {
		for _, field := range []string{FieldURL, FieldName} {
			other, name := lookup(l, field)
			if other != 0 && !owned[other] {
				return nil, fmt.Errorf("%s %q of the file: %w, which was not added through the file; "+
					"rename or remove one of them", l.Kind, l.Name, &model.ConflictError{Field: field, Name: name()})
			}
		}
	}
	return ids, nil
}

// pair matches by name and URL, then by either among the live objects, and last
// by either among the retired ones. Of webhooks that share a URL, one with the
// same settings comes first, and then the newest.
func pair(stored, listed []Identity) []int64 {
	byName := func(i Identity) string { return FoldName(i.Name) }
	byURL := func(i Identity) string { return i.URL }
	byBoth := func(i Identity) string { return byName(i) + "\x00" + byURL(i) }
	bySettings := func(i Identity) string { return byURL(i) + "\x00" + i.Settings }
	passes := []struct {
		key     func(Identity) string
		retired bool
	}{
		{byBoth, false}, {byBoth, true},
		{byName, false}, {bySettings, false}, {byURL, false},
		{byName, true}, {bySettings, true}, {byURL, true},
	}

	ids := make([]int64, len(listed))
	taken := map[int64]bool{}
	for _, pass := range passes {
		free := map[string][]int64{}
		for _, s := range stored {
			if s.Retired == pass.retired && !taken[s.ID] {
				key := pass.key(s)
				free[key] = append(free[key], s.ID)
			}
		}
		for i, l := range listed {
			if ids[i] != 0 {
				continue
			}
			key := pass.key(l)
			if found := free[key]; len(found) > 0 {
				newest := len(found) - 1
				ids[i] = found[newest]
				taken[found[newest]] = true
				free[key] = found[:newest]
			}
		}
	}
	return ids
}
