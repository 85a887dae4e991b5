package custody

import (
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/plan/state"
)

// keepFilesAsStarted takes back what was only inferred from a pod, where a database shows that it
// works otherwise. Its Secret keeps its writer, gains no password that the data does not know, and
// is not judged anew. Its passwords are guarded all the same.
func keepFilesAsStarted(d *state.Draft, s *state.Secret) {
	if s.ForFiles && isSomebodyElses(d, s) {
		s.Generate = false
	}
	if len(s.Files) == 0 || !d.Started() || (s.Live == nil && !s.HasStoredData()) {
		return
	}
	s.Keys = slices.Clone(s.Keys)
	for _, file := range s.Files {
		at := slices.IndexFunc(s.Keys, func(key credentials.Key) bool { return key.Name == file.Key })
		isLive, isKnown := len(s.LiveData()[file.Key]) > 0, s.Record.Fingerprint(file.Key) != ""
		switch {
		case file.Variable != "" && isLive && !isKnown && s.Generate && s.Record.History.Ours():
			// Someone else has added the key, and goes on writing it.
			s.Keys = slices.Delete(s.Keys, at, at+1)
		case isLive || isKnown:
			s.Keys[at] = credentials.Key{Name: file.Key}
		case file.Variable != "":
			s.Keys = slices.Delete(s.Keys, at, at+1)
			s.Lacks = append(s.Lacks, file)
		}
	}
}

// isSomebodyElses reports whether a database may have started on what another writer put in the Secret.
func isSomebodyElses(d *state.Draft, s *state.Secret) bool {
	switch {
	case s.Record.History.Ours():
		return false
	case s.Record.Served:
		return true
	case s.Live == nil:
		return d.Started() && len(d.ClaimsOn(s.Name)) > 0
	}
	set := s.Live.Labels[v1alpha1.SetLabel]
	return d.Started() && set != d.Set.Name && !slices.Contains(formerWriters(d.Snapshot), set)
}
