package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/nearname"
	"github.com/certlatch/certlatch/internal/repository"
)

// names is what the manifests of a namespace call their Secrets.
type names struct {
	// unread has those that something writes and no other manifest names.
	unread []string
	// nearProvided finds those that something writes, and nearUnread those in unread.
	nearProvided, nearUnread *nearname.Index
	// byWriter has each supply by its own name, if its Secret has another.
	byWriter map[string]*supply
}

// secretNames must not be called before all subjects of the namespace have been decided.
func (n *namespace) secretNames() *names {
	if n.names != nil {
		return n.names
	}
	n.names = &names{byWriter: map[string]*supply{}}
	provided, read := sets.KeySet(n.supplies), sets.New[string]()
	for object, p := range n.provisions {
		if object.IsSecret() && (p.entry.Writes() || p.isInvented) {
			provided.Insert(object.Name())
		} else {
			read.Insert(object.Name())
		}
	}
	for _, databases := range n.operated {
		for _, db := range databases {
			provided.Insert(db.OperatorsOwn()...)
			read.Insert(db.OperatorsOwn()...)
		}
	}
	for _, object := range n.referrers {
		for text := range repository.TextsIn(object.Object["spec"]) {
			writes := func(s *supply) bool { return s.Object == object }
			if provided.Has(text) && !slices.ContainsFunc(n.supplies[text], writes) {
				read.Insert(text)
			}
		}
	}
	for _, secret := range slices.Sorted(maps.Keys(n.supplies)) {
		if s := n.supplies[secret][0]; s.GetName() != secret && !read.Has(secret) {
			n.names.byWriter[s.GetName()] = s
		}
	}
	n.names.unread = sets.List(provided.Difference(read))
	n.names.nearProvided = nearname.NewIndex(provided.UnsortedList())
	n.names.nearUnread = nearname.NewIndex(n.names.unread)
	return n.names
}

// misnaming is a Secret that was probably meant to be one that is missing.
type misnaming struct {
	nearname.Match
	// writer is nil if a set or an operator writes it.
	writer *supply
	// isUnread is set if nothing else has a use for it.
	isUnread bool
}

// misnamed prefers a Secret that nothing reads. One that is read must differ by a slip or a hash.
func (n *namespace) misnamed(missing string) (_ misnaming, found bool) {
	names := n.secretNames()
	match, isUnread := names.nearUnread.Find(missing)
	if s := names.byWriter[missing]; s != nil && !isUnread {
		match, isUnread = nearname.Match{Name: s.secret.Name, Kind: nearname.Affix}, true
	}
	if !isUnread {
		if match, found = names.nearProvided.Find(missing); !found || match.Kind == nearname.Affix {
			return misnaming{}, false
		}
	}
	m := misnaming{Match: match, isUnread: isUnread}
	if supplies := n.supplies[match.Name]; len(supplies) > 0 {
		m.writer = supplies[0]
	}
	return m, true
}

// String completes a sentence that begins with "nothing provides it, but".
func (m misnaming) String() string {
	there := "there is a Secret " + m.Name
	if m.writer != nil {
		there += fmt.Sprintf(" (%s:%d)", m.writer.File, m.writer.Line(""))
	}
	if m.Kind == nearname.Hash {
		return there + "; Kustomize adds that hash to the Secret and not to this reference, " +
			"so give the generator the option disableNameSuffixHash: true, or add a nameReference for the field"
	}
	return there + "; correct one of the two names"
}

// unseenWriter names something that was not examined and may write a Secret, or returns "".
func (n *namespace) unseenWriter(secret string, reader *manifest.Object) string {
	for _, t := range n.input.withGaps {
		for _, gap := range t.Gaps {
			if gap.MayWrite(n.name, secret, t == n.input.targets[reader]) {
				return fmt.Sprintf("%s (%s:%d), which was not examined", gap.What, gap.File, gap.Line)
			}
		}
	}
	return ""
}

// mayComeUnseen reports whether anything that check does not understand has a claim to a Secret.
func (n *namespace) mayComeUnseen(secret string, reader *manifest.Object) bool {
	scripts := n.input.files.Scripts()
	return n.unseenWriter(secret, reader) != "" || scripts.ByWord[secret] != "" || scripts.ByResource[secret] != ""
}

// elsewhere returns a manifest that provides a Secret of the name in another namespace, or nil.
func (n *namespace) elsewhere(secret string) *supply {
	for _, s := range n.input.supplies[secret] {
		if s.secret.Namespace != n.name {
			return s
		}
	}
	return nil
}

// concernsDatabase reports whether a database reads a Secret, or its manifest has a database's name or address.
func (n *namespace) concernsDatabase(m misnaming) bool {
	return m.writer == nil || len(n.operated) > 0 || n.input.namesDatabase(m.writer.Object)
}

func (in *Input) namesDatabase(object *manifest.Object) bool {
	for text := range repository.TextsIn(object.Object["spec"]) {
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("@/:. =", r) }) {
			// A database's Services have its name and one more word.
			if in.databases.Has(word[:max(strings.LastIndex(word, "-"), 0)]) {
				return true
			}
		}
	}
	return false
}

// namesOf returns those of the resources of a kind that databases consult.
func (n *namespace) namesOf(kind string) (names []string) {
	for groupKind, resources := range n.Resources {
		for i := range resources {
			if groupKind.Kind == kind {
				names = append(names, resources[i].GetName())
			}
		}
	}
	return names
}

// place names the manifest with its file and line.
func (s *supply) place() string { return fmt.Sprintf("%s (%s:%d)", s, s.File, s.Line("")) }

func (s *supply) asMisnaming() misnaming {
	return misnaming{Match: nearname.Match{Name: s.secret.Name}, writer: s}
}
