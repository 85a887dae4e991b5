package check

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/cli/review"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// A Secret that a tool will write is judged by what the tool's manifests show: its keys, its type,
// any values that are spelled out, and the certificate that is asked for.

// creator returns the supply that creates a Secret, or nil if all only write into one that exists.
func (n *namespace) creator(secret string) *supply {
	var creator *supply
	for _, s := range n.supplies[secret] {
		if !s.merges && (creator == nil || (creator.shares && !s.shares)) {
			creator = s
		}
	}
	return creator
}

// combined returns what all the supplies of a Secret show together, or nil if none creates it.
func (n *namespace) combined(secret string) *supply {
	creator := n.creator(secret)
	if creator == nil {
		return nil
	}
	all := *creator
	all.secret = &corev1.Secret{ObjectMeta: creator.secret.ObjectMeta, Type: creator.secret.Type, Data: state.Data{}}
	all.secret.Annotations, all.literals = map[string]string{}, state.Data{}
	_, mayHaveMore := n.mayWrite(secret)
	isOpen := mayHaveMore && creator.shares
	for _, s := range n.supplies[secret] {
		maps.Copy(all.secret.Annotations, s.secret.Annotations)
		for key, value := range s.secret.Data {
			if len(all.secret.Data[key]) > 0 {
				// Either writer may be the last.
				delete(all.literals, key)
				continue
			}
			all.secret.Data[key] = value
			if literal := s.literals[key]; len(literal) > 0 {
				all.literals[key] = literal
			}
		}
		if len(s.faults) > 0 || (s.secret.Data == nil && len(n.supplies[secret]) > 1) {
			isOpen = true
		}
		if len(s.secret.Data) > 0 && len(creator.secret.Data) == 0 {
			// A manifest with no data is not where a key is missing.
			all.Object, all.claim = s.Object, s.claim
		}
		all.certificate = cmp.Or(all.certificate, s.certificate)
	}
	switch {
	case isOpen:
		all.secret.Data, all.literals = nil, nil
	case creator.secret.Data == nil:
		all.secret.Data, all.literals = nil, creator.literals
	}
	return &all
}

// promise returns the Secret as the files describe it, or nil if they tell nothing but its name.
func (n *namespace) promise(name string) *corev1.Secret {
	all := n.combined(name)
	if all == nil {
		return nil
	}
	isManifest := func(s *supply) bool { return s.claim == nil }
	if slices.ContainsFunc(n.supplies[name], isManifest) || len(all.secret.Data) > 0 ||
		all.secret.Annotations[v1alpha1.OwnerAnnotation] != "" {
		return all.secret
	}
	return nil
}

// checkPromise judges the source of an entry, whose values the files do not show.
func (it *subject) checkPromise(entry state.Entry) (findings []report.Finding) {
	n, source := it.namespace, cmp.Or(entry.From, entry.Name)
	all := n.combined(source)
	if all == nil {
		return it.checkUncreated(entry, source)
	}
	tell := func(outcome state.Outcome) {
		if outcome.Objects() {
			findings = append(findings, all.locate(it.fault(gravityOf(outcome), entry, outcome)))
		}
	}
	// The operator may add the rest, if the writer lets it.
	hasAllKeys := len(all.secret.Data) > 0 && (!all.shares || !it.isLeftToOperator(source))
	if hasAllKeys && it.promised.MissesKeys(entry.Name) {
		// That is the one fault that made-up values can show.
		promised := statusOf(it.promised, entry.Name)
		findings = append(findings, all.locate(report.Errorf(promised.Reason, "%s%s", promised.Message, all.credit())))
	} else if entry.Trust != nil && entry.Trust.Signs && entry.From == "" && hasAllKeys {
		if missing := finding.MissingKeys(all.secret.Data, pki.SignerKey); missing != nil {
			tell(it.Weigh(&entry, missing))
		}
	}
	findings = append(findings, it.checkLiterals(entry, all)...)
	if written := all.secret.Type; entry.TypeRequired && entry.From == "" && written != "" && written != entry.Type {
		tell(state.Faulty(v1alpha1.ReasonInvalidSecret,
			"its type will be %.100q, and the operator takes only %s; set that type in %s, or deliver it with from",
			written, entry.Type, all))
	}
	for _, s := range n.supplies[source] {
		findings = append(findings, it.checkInputs(entry, s)...)
	}
	return slices.Concat(findings, it.checkMount(entry, all), it.checkCertificate(entry))
}

func gravityOf(outcome state.Outcome) report.Severity {
	return review.Gravity(v1alpha1.SecretStatus{State: cmp.Or(outcome.State, v1alpha1.SecretReady)})
}

// checkMount speaks of a Secret that is written only once a pod mounts a volume.
func (it *subject) checkMount(entry state.Entry, s *supply) []report.Finding {
	if s.claim == nil || s.claim.MountedAs == "" {
		return nil
	}
	if shown := statusOf(it.shown, entry.Name); shown.Reason == v1alpha1.ReasonWaitingForPod {
		return []report.Finding{s.locate(report.New(report.Note, shown.Reason, "%s", shown.Message))}
	}
	mountsIt := func(other *manifest.Object) bool {
		return other != it.database &&
			slices.Contains(ownership.Mounted(other.Object["spec"], s.claim.MountedAs), s.claim.Name)
	}
	if slices.ContainsFunc(it.namespace.referrers, mountsIt) {
		return nil
	}
	return []report.Finding{s.locate(it.fault(report.Note, entry, state.Waiting(v1alpha1.ReasonWaitingForSecret,
		"%s writes it only once a pod mounts that, and the files show no pod that does so without waiting for it; "+
			"see that one runs", s)))}
}

// fault words an outcome as the set's status would.
func (it *subject) fault(severity report.Severity, entry state.Entry, outcome state.Outcome) report.Finding {
	if entry.From != "" {
		outcome = outcome.Prefixed("its source " + entry.From + " is not usable: ")
	}
	return report.New(severity, outcome.Reason, "%s", it.About(entry.Name, outcome.Message))
}

// literalsIn returns the values that a source spells out, under the keys that an entry gives them.
func literalsIn(entry state.Entry, literals state.Data) state.Data {
	values := state.Data{}
	maps.Copy(values, literals)
	if entry.From != "" {
		for _, renamed := range entry.Spec.From.Keys {
			delete(values, string(renamed.From))
		}
		for _, renamed := range entry.Spec.From.Keys {
			values[string(renamed.Name)] = literals[string(renamed.From)]
		}
	}
	maps.DeleteFunc(values, func(name string, value []byte) bool {
		hasForm := func(key credentials.Key) bool {
			isText := key.Format == credentials.Text || key.Format == credentials.Opaque
			return key.Name == name && (!isText || key.Syntax != nil || key.Count > 0)
		}
		return len(value) == 0 || (string(value) == anyLine && slices.ContainsFunc(entry.Keys, hasForm))
	})
	return values
}

// checkUncreated speaks of a Secret that no manifest is sure to create.
func (it *subject) checkUncreated(entry state.Entry, source string) []report.Finding {
	n := it.namespace
	idle, isIdle := n.idle[source]
	doubtful, mayBeWritten := n.mayWrite(source)
	unseen := cmp.Or(n.input.files.Scripts().ByWord[source], n.unseenWriter(source, it.database))
	switch supplies := n.supplies[source]; {
	case n.IsWrittenBySet(source) || n.isOperators(source) || it.isLeftToOperator(source):
	case mayBeWritten:
		return []report.Finding{it.locate(it.fault(report.Note, entry, state.Waiting(reasonNotExamined,
			"%s may write it, but the files do not settle that, so it is not checked", doubtful)), entry, "")}
	case len(supplies) > 0 && unseen != "":
		return []report.Finding{supplies[0].locate(it.fault(report.Note, entry, state.Waiting(reasonNotExamined,
			"%s only writes into it once it exists; it may be created by %s", supplies[0], unseen)))}
	case len(supplies) > 0:
		return []report.Finding{supplies[0].locate(it.fault(report.Error, entry, state.Faulty(reasonNotProvided,
			"%s only writes into it once it exists, and nothing among the files creates it; "+
				"have that create it, or add a manifest of the Secret with no data", supplies[0])))}
	case isIdle:
		f := it.fault(report.Error, entry, state.Faulty(reasonNotProvided,
			"%s names it but is set to write no Secret, and nothing else among the files writes it; "+
				"correct its creationPolicy", idle.Claim))
		return []report.Finding{f.At(idle.object.File, idle.object.Line(""))}
	}
	return nil
}

// literalsOf returns the values that are final as they stand.
func literalsOf(values state.Data) state.Data {
	literals := maps.Clone(values)
	maps.DeleteFunc(literals, func(_ string, value []byte) bool { return ownership.IsUnfilled(string(value)) })
	return literals
}
