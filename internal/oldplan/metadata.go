package oldplan

import (
	"maps"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/pkg/finding"
)

// checkType objects to an existing Secret of a type that the operator refuses.
func (it *item) checkType() result {
	if it.live == nil || !it.typeRequired || it.live.Type == it.secretType {
		return result{}
	}
	fix := "have its issuer write it anew, or deliver it with from"
	if it.owner() == v1alpha1.OwnerCertlatch {
		fix = "delete it, and certlatch writes it anew from the store"
	}
	return faulty(v1alpha1.ReasonInvalidSecret, "its type is %.100q, and the operator takes only %s; a type cannot change, so %s", it.live.Type, it.secretType, fix)
}

// checkLabels warns of somebody else's Secret that lacks labels which its operator goes by.
func (it *item) checkLabels() result {
	var missing []string
	for _, key := range slices.Sorted(maps.Keys(it.labels)) {
		if have, present := it.live.Labels[key]; !present || (it.labels[key] != "" && have != it.labels[key]) {
			missing = append(missing, key+"="+it.labels[key])
		}
	}
	if it.unlabelled == "" || len(missing) == 0 {
		return result{}
	}
	return warning(v1alpha1.ReasonLabelMissing, "%s; have its writer label it %s, or deliver it with from", it.unlabelled, finding.List(missing))
}
