package model

import (
	"maps"
	"slices"
	"testing"
)

// tally counts what the histories came to, to show that they reach what the promises are about.
type tally map[string]int

// leastPerThousand is how often a thousand histories must come to each thing. Most are about half
// of what a long run gives. The ends are nearer, so that harm cannot come to excuse too many.
var leastPerThousand = tally{
	"histories of a StatefulSet":          110,
	"histories of a PerconaServerMongoDB": 160,
	"histories of a ScyllaCluster":        55,
	"histories of a CassandraDatacenter":  55,
	"histories of a K8ssandraCluster":     55,
	"histories of a Cluster":              55,

	"releases":                            300,
	"stops after a write":                 130,
	"older stores restored":               70,
	"volumes that came after the release": 30,
	"handshakes of an application":        1000,
	"applications restarted":              150,
	"applications restarted by hand":      100,
	"overrides for a Secret":              15,
	"overrides for another database":      25,

	"passwords and keys generated":             450,
	"passwords rotated":                        40,
	"Secrets generated for a running database": 80,
	"changes of a source that were withheld":   120,
	"copies of a source that lost a key":       35,
	"generated values that met other data":     100,
	"values replaced on purpose":               90,

	"CAs generated":                                  30,
	"renewals":                                       6,
	"rotations that reached Trust":                   35,
	"rotations that reached Switch":                  50,
	"rotations that reached Drop":                    50,
	"restarts asked for":                             100,
	"restarts that waited for consent":               1,
	"handshakes between pods with different Secrets": 110,

	"sets at rest with DatabaseChanged":   300,
	"sets at rest with DuplicateDatabase": 160,
	"sets at rest with InvalidSpec":       100,
	"sets at rest with MaterialLost":      250,
	"sets at rest with OwnershipConflict": 280,
	"sets at rest with SecretChanged":     50,

	"ends with the database running":      900,
	"ends with every certificate checked": 100,
}

func (seen tally) check(t *testing.T, histories int) {
	for _, what := range slices.Sorted(maps.Keys(seen)) {
		t.Logf("%9d %s", seen[what], what)
	}
	if histories < defaultHistories {
		return
	}
	for what, rate := range leastPerThousand {
		if least := rate * histories / 1000; seen[what] < least {
			t.Errorf("%s: %d in %d histories, and at least %d are needed to test that", what, seen[what], histories, least)
		}
	}
}
