package state

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/reader"
)

// DefaultReloadTime outlasts the 90 seconds in which a kubelet updates a pod's files, and leaves the
// program half a minute to notice.
const DefaultReloadTime = 2 * time.Minute

// Applications is the part of a Snapshot that is about others than the database.
type Applications struct {
	// Readers is nil unless the namespace's pods were looked at.
	Readers *Readers
	// ReloadTime is how long a pod that reloads may take over a change.
	ReloadTime time.Duration

	// Offers has what the givers say, by the set's own copy.
	Offers map[reader.Object]Offer
	// Receivers are the sets, in the namespaces that this one shares with, that ask it for anything.
	Receivers []*v1alpha1.SecretSet
	// Unreachable says, by namespace, why the sets of one that this one shares with are not known.
	Unreachable map[string]string
	// Relayed has, by Secret, another set that wrote it and did not generate it. That set's author may
	// not be allowed to read what it was copied from.
	Relayed map[string]string
	// SharingRefusal says why shareWith and metadata are off, or is "".
	SharingRefusal string

	// Peers are the other sets that sign with the same CA. They are read only during a rotation.
	Peers []*v1alpha1.SecretSet
}

// Readers are the pods that read a set's objects.
type Readers struct {
	Pods []reader.Pod
	// OfCopies has, by namespace, those that read a copy which its set no longer keeps.
	OfCopies map[string][]reader.Pod
	// Unread says why they could not be found, or is "".
	Unread string
}

// Offer is what another set says of an object that this one copies.
type Offer struct {
	// Version is the resourceVersion that may be copied from another namespace. If it is "", Refusal
	// says why.
	Version string
	Refusal Outcome
	// IsKeptUp is set if the giver is at work, and so about to offer any later version.
	IsKeptUp bool
	// RestartObstacle is that of v1alpha1.Sharing.
	RestartObstacle string
}

// Withholds says why an object of another namespace may not be copied as it is. live is its
// resourceVersion, or "" if it does not exist.
func (o Offer) Withholds(live string) Outcome {
	switch {
	case o.Version == "":
		return o.Refusal
	case live != o.Version:
		return NotOffered
	}
	return Outcome{}
}

// IsAboutToChange reports whether an outcome of Withholds will pass in a moment, and needs no warning.
func (o Offer) IsAboutToChange(withheld Outcome) bool { return o.IsKeptUp && withheld == NotOffered }

// NotOffered is the outcome for what is shared, and is not ready to be copied.
var NotOffered = Waiting(v1alpha1.ReasonWaitingForSecret,
	"its set shares it, but does not have it ready; if this lasts, see the status of that set")

// SourceKey names an object that a set copies: by its name in the set's own namespace, and as
// namespace/name in another. Inputs has it under that key.
func SourceKey(set *v1alpha1.SecretSet, namespace v1alpha1.NamespaceName, name v1alpha1.SecretName) string {
	if namespace == "" || string(namespace) == set.Namespace {
		return string(name)
	}
	return string(namespace) + "/" + string(name)
}

// IsForeign reports whether a SourceKey is that of another namespace.
func IsForeign(key string) bool { return strings.Contains(key, "/") }

// NamespaceOf returns that of a SourceKey, for a set in the namespace own.
func NamespaceOf(key, own string) string {
	if IsForeign(key) {
		return path.Dir(key)
	}
	return own
}

// Objects returns all that the set's readers may read.
func (s *Snapshot) Objects() (objects []reader.Object) {
	for _, entry := range s.Entries {
		objects = append(objects, reader.Secret(entry.Name))
	}
	if bundle := s.Set.Spec.TrustBundle; bundle != nil {
		objects = append(objects, reader.ConfigMap(string(bundle.Name)))
	}
	return objects
}

// ReadersAreInDoubt is false once every reader was seen to have every change. A pod that starts
// later can have nothing else, so a settled set never looks at pods.
func (s *Snapshot) ReadersAreInDoubt() bool {
	return s.Store.Rotation != nil ||
		slices.ContainsFunc(s.Objects(), func(object reader.Object) bool { return len(s.Store.Editions[object]) > 1 })
}
