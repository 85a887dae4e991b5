package oldplan

import (
	"maps"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
)

// applies reports whether the operator sets new values of all these keys in the running database.
func (d *decision) applies(it *item, keys []string) bool {
	return d.Database != nil && len(keys) > 0 && !slices.ContainsFunc(keys, func(key string) bool { return !d.Database.Applies(it.Name, key) })
}

// awaitReadiness holds a new password back from a database that is not ready. Its operator could
// not log in to change it, and a pod that started meanwhile would have the wrong one.
func (d *decision) awaitReadiness(it *item, what string) result {
	switch {
	case d.frozen(it):
		return d.deferred(what)
	case !d.Database.Progress.Bootstrapped:
		return warning(v1alpha1.ReasonSecretChanged, "%s is delivered once %s is ready; wait", what, d.Database)
	}
	return result{}
}

// withhold keeps changed credentials from a database that started with others and cannot follow.
func (d *decision) withhold(it *item, changed []string) result {
	withheld := warning(v1alpha1.ReasonSecretChanged,
		"%s changed in its source %s after the database started, so the old value is still delivered; put that back in the source",
		finding.List(changed), it.From)
	if slices.ContainsFunc(changed, func(key string) bool { return it.record.Pins[key] == store.PinEncryption }) && d.mayHaveData() {
		return withheld
	}
	if it.spec.From.PasswordChanges != v1alpha1.Manual && d.applies(it, changed) {
		if withheld = d.awaitReadiness(it, "the change in its source "+it.From); withheld.reason != v1alpha1.ReasonSecretChanged {
			return withheld
		}
	}
	if withheld, consented := d.ask(it, withheld, "deliver the new one"); !consented {
		return withheld
	}
	return result{}
}

// redraw meets a request for new passwords. It leaves alone every key that is not one.
func (d *decision) redraw(it *item) result {
	var keys []credentials.Key
	var names []string
	for _, key := range it.keys {
		if key.Format == credentials.Text && key.Value == "" && ((!d.inUse() && it.record.Pins[key.Name] == "") || d.applies(it, []string{key.Name})) {
			keys, names = append(keys, key), append(names, key.Name)
		}
	}
	if len(keys) == 0 {
		return warning(v1alpha1.ReasonSecretChanged,
			"it keeps its values, because it has no password that an operator would change in the running database; take it out of the annotation %s",
			v1alpha1.RotatePasswordsAnnotation)
	}
	if d.inUse() || len(it.pinned(names)) > 0 {
		if later := d.awaitReadiness(it, "a new password"); later.reason != "" {
			return later
		}
	}
	made, unfilled := d.collect(it, "new values", newValues(keys))
	if !unfilled.ready() {
		return unfilled
	}
	it.record.Displace(store.Displaced{At: d.now.UTC(), Data: maps.Clone(it.record.Data)})
	it.update(made)
	it.record.Due = false
	d.event(it, "Generated", "generated "+finding.List(names)+" anew, as was asked for")
	return result{}
}
