package testpki

import (
	"slices"
	"sync"
)

// Host is the name and the CN of every sample's leaf, unless that is the sample's fault.
const Host = "localhost"

// Sample is the data of a TLS Secret as somebody might supply it. Unit tests hold the checks to its
// verdict, and test/consumers holds that verdict to what real programs do.
type Sample struct {
	Name string
	Data map[string][]byte
	// Fault is part of the first finding under the strictest requirement, or empty if there is none.
	Fault string
	// Repair is part of what a repair reports, or empty if it must change nothing.
	Repair string
}

// Samples returns them all. They are shared, and must not be changed.
var Samples = sync.OnceValue(func() []Sample {
	return slices.Concat(keySamples(), authoritySamples(), leafSamples(), textSamples(), arrangementSamples())
})
