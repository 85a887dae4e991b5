package nearname_test

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/kustomize/api/hasher"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/certlatch/certlatch/internal/nearname"
	"github.com/certlatch/certlatch/internal/testing/must"
)

func TestKinds(t *testing.T) {
	const apart = 0
	for kind, pairs := range map[nearname.Kind][][2]string{
		nearname.Hash: {
			{"orders-app", "orders-app-7gh2k9mt4c"}, {"db", "db-7gh2k9mt4c"}, {"orders-app", "prod-orders-app-7gh2k9mt4c"},
			{"orders-app-bbbbbbbbbb", "orders-app-7gh2k9mt4c"},
		},
		nearname.Typo: {
			{"orders-backup", "orders-bakcup"}, {"orders-backup", "orders-bacup"}, {"orders-backup", "orders-backups"},
			{"orders-backup", "orders-backop"}, {"orders-backup", "Orders-Backup"}, {"orders-s3-key", "orders_s3.key"},
			{"orders-backup", "ordersbackup"}, {"orders-backup", "order-sbackup"}, {"orders-app", "orders-ap"},
			{"orders-tls", "orders-tsl"}, {"db-login", "bd-login"}, {"pg16-login", "pg16-logn"}, {"orders", "rders"},
			{"orders-bakcup", "orders-backup-7gh2k9mt4c"},
		},
		nearname.Affix: {
			{"orders-app", "prod-orders-app"}, {"orders-app", "orders-app-secret"}, {"orders-app", "eu-prod-orders-app-v2"},
			// Kustomize has no 0, 1, 3, a or e in a hash, and always ten characters.
			{"orders-app", "orders-app-0123456abc"}, {"orders-app", "orders-app-7gh2k9mt4"},
		},
		apart: {
			{"orders-app", "orders-app"}, {"db-1", "db-2"}, {"orders-1", "orders-2"}, {"orders-12", "orders-21"},
			{"orders", "orders2"}, {"pg16-app", "pg17-app"}, {"shard-1-0", "shard-10"}, {"orders-ro", "orders-rw"},
			{"orders-r", "orders-ro"}, {"shard-a", "shard-b"}, {"a-login", "b-login"}, {"orders-ssl", "orders-sse"},
			{"sonarr-app", "radarr-app"}, {"lidarr-app", "radarr-app"}, {"orders-ca", "orders-app"}, {"db", "dc"},
			{"tls", "tsl"}, {"app", "orders-app"}, {"orders-ssl", "orders-ssl-internal"}, {"orders", "orders-ca"},
			{"orders", "orders-2"}, {"orders", "reorders-login"}, {"orders", "orders-s3-login"}, {"", "a"},
			{"orders-app-7gh2k9mt4c", "billing-app-7gh2k9mt4c"}, {"orders-ca", "orders-app-7gh2k9mt4c"},
		},
	} {
		for _, pair := range pairs {
			for _, names := range [][2]string{pair, {pair[1], pair[0]}} {
				match, found := nearname.Find(names[0], names[1:])
				if match.Kind != kind || found != (kind != apart) || found && match.Name != names[1] {
					t.Errorf("%q gives %+v, %t; want the kind %d", names, match, found, kind)
				}
			}
		}
	}
}

func TestKnowsTheHashesOfKustomize(t *testing.T) {
	for i := range 200 {
		secret := yaml.MustParse(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {a: x%d}}", i))
		name := "db-" + must.Get((&hasher.Hasher{}).Hash(secret))
		match, _ := nearname.Find("db", []string{name})
		NewWithT(t).Expect(match).To(Equal(nearname.Match{Name: name, Kind: nearname.Hash}))
	}
}

func TestPrefersTheSurestInAnyOrder(t *testing.T) {
	ranked := []string{"orders-app-7gh2k9mt4c", "order-app", "orders-apps", "eu-orders-app", "us-orders-app"}
	for i, want := range ranked {
		candidates := slices.Clone(ranked[i:])
		for range 2 {
			match, _ := nearname.Find("orders-app", candidates)
			NewWithT(t).Expect(match.Name).To(Equal(want))
			slices.Reverse(candidates)
		}
	}
}

func BenchmarkFiveThousandCandidates(b *testing.B) {
	var candidates []string
	for i := range 5000 {
		candidates = append(candidates, fmt.Sprintf("service-%d-login", i))
	}
	for b.Loop() {
		nearname.Find("service-1234-logn", candidates)
	}
}

func TestIsLike(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"passwd", "password"}: true, {"user", "username"}: true, {"db-creds", "db-credentials"}: true,
		{"MONGODB_BACKUP_PASSWD", "MONGODB_BACKUP_PASSWORD"}: true, {"xtarbakup", "xtrabackup"}: true,
		{"pmmserver", "operator"}: false, {"db-login", "db-backup"}: false, {"uri", "url"}: false,
		{"orders-app", "ordersdb-backup-login"}: false,
	} {
		if got := nearname.IsLike(pair[0], pair[1]); got != want {
			t.Errorf("IsLike%q is %v", pair, got)
		}
	}
}
