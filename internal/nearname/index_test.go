package nearname_test

import (
	"strings"
	"testing"

	"github.com/certlatch/certlatch/internal/nearname"
)

func TestAnIndexFindsWhatComparingDoes(t *testing.T) {
	var names []string
	for _, prefix := range []string{"", "a-", "a-b-", "a--b-c-"} {
		for _, middle := range []string{"orders", "Orders", "odrers", "order", "ordars", "or_ders", "ördérs", "ördrs", "db"} {
			for _, suffix := range []string{"", "-secret", "-secret-x", "-tls", "-5f7h9k2b4c", "-secret-5f7h9k2b4c"} {
				names = append(names, prefix+middle+suffix)
			}
		}
	}
	kinds := map[nearname.Kind]bool{}
	for _, candidate := range names {
		index := nearname.NewIndex([]string{candidate, strings.Repeat("x", 300)})
		for _, name := range names {
			want, _ := nearname.Find(name, []string{candidate})
			if got, _ := index.Find(name); got != want {
				t.Fatalf("for %s the index finds %v, and comparing finds %v", name, got, want)
			}
			kinds[want.Kind] = true
		}
	}
	if len(kinds) != 4 {
		t.Errorf("the names have only these kinds of match: %v", kinds)
	}
}
