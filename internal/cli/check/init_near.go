package check

import (
	"fmt"

	"github.com/certlatch/certlatch/internal/nearname"
	"github.com/certlatch/certlatch/internal/repository"
)

// near is a Secret among the files that may have been meant for one that nothing provides.
type near struct {
	// what names it, and advice completes a sentence that ends in "nothing provides it, but".
	what, advice string
}

// nearMatch passes over a Secret that a database reads under its own name, unless that has a hash.
func (it *subject) nearMatch(missing string) (_ near, found bool) {
	n := it.namespace
	if meant, isNear := n.misnamed(missing); isNear &&
		(meant.Kind == nearname.Hash || !it.Database.Reads(meant.Name) && !n.isReadByDatabase(meant.Name)) {
		return near{"Secret " + meant.Name, meant.String()}, true
	}
	for _, s := range n.input.supplies[missing] {
		if other := s.secret.Namespace; other != n.name && !n.input.namespace(other).isReadByDatabase(missing) {
			what := "a Secret of that name in namespace " + other
			return near{what, fmt.Sprintf("there is %s (%s:%d); move that, or copy it", what, s.File, s.Line(""))}, true
		}
	}
	return near{}, false
}

// isReadByDatabase leaves out a StatefulSet that has not opted in, since that may be the database's client.
func (n *namespace) isReadByDatabase(secret string) bool {
	for _, db := range n.Databases {
		if db.OptedOut == "" && db.Reads(secret) {
			return true
		}
	}
	return false
}

// hintedWriter names a file that has a Secret's very name and may write it, though nothing shows that it does.
func (it *subject) hintedWriter(secret string) string {
	n := it.namespace
	for _, p := range n.input.files.providers()[secret] {
		if p.target.Origin == repository.Unlisted {
			return p.File
		}
	}
	return n.input.files.Scripts().ByWord[secret]
}
