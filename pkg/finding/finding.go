// Package finding describes what is wrong with the data of a Secret.
package finding

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Finding is one fault. It never holds a secret value.
type Finding struct {
	// Cause names the key and says what is wrong with it.
	Cause string
	// Fix says what to do about it.
	Fix string
	// Waiver is set if the fault is only a likely mistake. It is the name by which an entry
	// turns the check off.
	Waiver string
	// Pending is set if the issuer is still at work, so that waiting is all it takes.
	Pending bool
	// MissingKeys is set if keys are absent or empty, which can be told without knowing any value.
	MissingKeys bool
}

// New returns a finding that no entry can waive.
func New(cause, fix string) *Finding {
	return &Finding{Cause: cause, Fix: fix}
}

// String joins the cause and the fix.
func (f *Finding) String() string {
	if f.Waiver != "" {
		return fmt.Sprintf("%s; %s, or set waive: [{check: %s}] on its entry", f.Cause, f.Fix, f.Waiver)
	}
	return f.Cause + "; " + f.Fix
}

// MissingKeys reports those of keys that are absent from data or empty, or nil if there are none.
func MissingKeys(data map[string][]byte, keys ...string) *Finding {
	var missing, found []string
	for _, key := range keys {
		if len(data[key]) == 0 {
			missing = append(missing, key)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(data)) {
		if len(data[key]) > 0 {
			found = append(found, key)
		}
	}
	return &Finding{
		Cause:       fmt.Sprintf("it has no value for %s (keys found: %s)", List(missing), List(found)),
		Fix:         "add what is missing where the Secret comes from",
		MissingKeys: true,
	}
}

// List joins names for a message, and counts those that would make it too long.
func List(names []string) string {
	const most = 10
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
