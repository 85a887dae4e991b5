// Package ownership decides who may write a Secret. It has no Kubernetes client.
package ownership

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

// History is what a set's store remembers about who owns a Secret.
type History string

// The values of History. They are stored, so they must not change.
const (
	// NotOurs means that the set does not write the Secret, and never gave it up by annotation.
	NotOurs History = ""
	// Written means that the set writes the Secret for as long as its spec says so.
	Written History = "written"
	// Adopted means that an annotation gave the Secret to the set, whatever its spec says.
	Adopted History = "adopted"
	// HandedOver means that an annotation took the Secret from the set, whatever its spec says.
	HandedOver History = "handedOver"
)

// Ours reports whether the set writes the Secret.
func (h History) Ours() bool { return h == Written || h == Adopted }

// Facts is all that is known about one Secret of one set.
type Facts struct {
	// Set is the name of the set that asks.
	Set string
	// Predecessors are the names of the deleted sets whose store it has inherited.
	Predecessors []string
	// Writes is whether the set's spec has it write the Secret.
	Writes bool
	// Yields is whether the set leaves the Secret to the operator, if that has made it first.
	Yields bool
	// Secret is nil if it does not exist.
	Secret  *corev1.Secret
	History History
	// Altered is whether the Secret holds other values than the set has stored.
	Altered bool
	// Relied is whether something may already rely on the stored values.
	Relied bool
	// Claims are the resources that target the Secret's name.
	Claims []Claim
	// OtherSet is the set that has a better right to write the Secret, if any. See Writer.
	OtherSet string
	// Operator is the database's operator, and Started is whether that database has started.
	Operator Operator
	Started  bool
}

// Action is what a set may do with a Secret.
type Action int

const (
	// Refuse means that the Secret may be neither used nor written.
	Refuse Action = iota
	// Read means that someone else writes the Secret.
	Read
	// Take means that the set writes the Secret from now on, and keeps the bytes that it has.
	Take
	// Write means that the set writes the Secret from its store.
	Write
)

// Verdict is the answer of Decide.
type Verdict struct {
	Action Action
	// History is what the store should remember from now on.
	History History
	// Why gives the cause and the ways out of a refusal.
	Why string
}

const waysOut = "annotate it " + v1alpha1.OwnerAnnotation + "=external to leave it to that writer, or " +
	v1alpha1.OwnerAnnotation + "=certlatch to have certlatch adopt it as it is"

// Decide says what the set may do with the Secret. The annotation on the Secret outranks the
// store's memory, which outranks the spec.
func Decide(f Facts) Verdict {
	declared := f.declared()
	switch {
	case declared == v1alpha1.OwnerExternal && (f.Writes || f.History != NotOurs):
		return Verdict{Action: Read, History: HandedOver}
	case declared == v1alpha1.OwnerExternal:
		return Verdict{Action: Read}
	case isCopy(f.Secret) && f.Writes:
		return f.refuse(copier + " copies it here, and would put back any change; " +
			"list it with source: External and no from")
	case isCopy(f.Secret):
		return Verdict{Action: Read}
	case declared == v1alpha1.OwnerCertlatch:
		return f.write()
	case declared != "":
		return f.refuse("its annotation %s is %.40q; set it to external or certlatch, or remove it",
			v1alpha1.OwnerAnnotation, declared)
	case f.History == HandedOver:
		return f.read(HandedOver)
	case f.Yields && f.History == NotOurs && f.madeByOperator():
		return Verdict{Action: Read}
	case f.Writes || f.History == Adopted:
		return f.write()
	default:
		return f.read(NotOurs)
	}
}

func (f Facts) declared() v1alpha1.Owner {
	if f.Secret == nil {
		return ""
	}
	return v1alpha1.Owner(f.Secret.Annotations[v1alpha1.OwnerAnnotation])
}

func (f Facts) madeByOperator() bool { return f.Secret != nil && f.Operator.Made(f.Secret, f.Claims) }

func (f Facts) read(history History) Verdict {
	if !f.Started && f.madeByOperator() {
		return f.refuse("the database operator (%s) made it before the real one arrived; "+
			"delete it and let its real source write it, or annotate it %s=external to use it as it is",
			f.Operator.name(), v1alpha1.OwnerAnnotation)
	}
	return Verdict{Action: Read, History: history}
}

func (f Facts) write() Verdict {
	switch {
	case f.OtherSet != "" && !f.Writes:
		return Verdict{Action: Read}
	case f.OtherSet != "":
		return f.refuse("SecretSet %s writes it already, and only one set may; "+
			"list it here with source: External, or give this set a Secret of its own", f.OtherSet)
	case len(f.Claims) > 0:
		return f.refuse("%s targets it too; to use that, list the Secret with source: External "+
			"or annotate it %s=external, and to have certlatch write it, delete %[1]s",
			f.Claims[0], v1alpha1.OwnerAnnotation)
	case f.declared() == v1alpha1.OwnerCertlatch:
		return f.adopt()
	case !f.History.Ours():
		return f.writeFirst()
	case f.Altered && (!f.Relied || managingController(f.Secret) != ""):
		// Putting the stored value back would start a fight with a controller, or undo a restore.
		return f.refuse("%s changed it after certlatch wrote it; delete it to get the stored value back, or %s",
			Describe(f.Secret), waysOut)
	default:
		return Verdict{Action: Write, History: f.History}
	}
}

func (f Facts) adopt() Verdict {
	if !f.History.Ours() || (f.Altered && (!f.Relied || f.History == Written)) {
		return Verdict{Action: Take, History: Adopted}
	}
	return Verdict{Action: Write, History: Adopted}
}

// writeFirst handles a Secret that the store has no record of writing.
func (f Facts) writeFirst() Verdict {
	if f.Secret == nil {
		return Verdict{Action: Write, History: Written}
	}
	set := SetOf(f.Secret)
	if (set == f.Set || slices.Contains(f.Predecessors, set)) && managingController(f.Secret) == "" {
		return Verdict{Action: Take, History: Written}
	}
	return f.refuse("it exists already, written by %s; %s", Describe(f.Secret), waysOut)
}

func (f Facts) refuse(format string, args ...any) Verdict {
	return Verdict{Action: Refuse, History: f.History, Why: fmt.Sprintf(format, args...)}
}
