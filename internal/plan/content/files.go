package content

import (
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
)

// The functions here deal with the passwords that a pod reads as files. Whatever an entry says
// outranks what the pod suggests.

// hasOnlyOwnFiles reports whether all that the database mounts of a Secret are passwords that are its to choose.
func hasOnlyOwnFiles(needs []profile.Need) bool {
	return !slices.ContainsFunc(needs, func(need profile.Need) bool {
		isForeign := func(file profile.PasswordFile) bool { return !isOwnFile(needs, file.Key.Name) }
		return need.External && (!need.OnlyFiles || slices.ContainsFunc(need.Files, isForeign))
	})
}

// isOwnFile reports whether any of the database's servers decides a password, and not a peer outside it.
func isOwnFile(needs []profile.Need, key string) bool {
	return slices.ContainsFunc(needs, func(need profile.Need) bool {
		return slices.ContainsFunc(need.Files, func(file profile.PasswordFile) bool {
			return file.Key.Name == key && !file.OfPeer
		})
	})
}

// addFiles makes each password file a key of the entry, or gives its format to the key that is there.
func addFiles(e *state.Entry, needs []profile.Need) {
	if e.HasPEM() || e.IsCA() || e.Role == v1alpha1.RolePullSecret {
		return
	}
	for _, need := range needs {
		for _, file := range need.Files {
			if !e.IsDerived(file.Key.Name) && (!e.Generate || isOwnFile(needs, file.Key.Name)) {
				addFile(e, file)
			}
		}
	}
}

func addFile(e *state.Entry, file profile.PasswordFile) {
	name := file.Key.Name
	added := state.File{Key: name}
	if !slices.ContainsFunc(e.Keys, func(key credentials.Key) bool { return key.Name == name }) {
		added.Variable = file.Variable
	}
	key := addKey(e, credentials.Key{Name: name})
	isListed := e.Spec != nil && slices.ContainsFunc(e.Spec.Keys, func(k v1alpha1.Key) bool { return k.Name == name })
	switch {
	case key.Format == credentials.Opaque && !isListed:
		*key = file.Key
		e.Files = append(e.Files, added)
	case e.Generate && key.Value == "":
		key.Count = max(key.Count, file.Key.Count)
	}
}

// checkLacks warns of a password file that the database has started without.
func checkLacks(s *state.Secret, data state.Data) state.Outcome {
	for _, file := range s.Lacks {
		if len(data[file.Key]) > 0 {
			continue
		}
		fix := "add it where the Secret comes from"
		if s.Generate {
			fix = "list the key in an entry for this Secret to have it generated"
		}
		return state.Warning(v1alpha1.ReasonInvalidSecret,
			"it has no %s, which the variable %s names as a file, and the database has started without; "+
				"if that is to have such a password, %s", file.Key, file.Variable, fix)
	}
	return state.Outcome{}
}
