package profile_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/testing/must"
)

func perconaCertificate(g Gomega, spec string) *profile.TLS {
	var s sample
	g.Expect(yaml.Unmarshal([]byte("{"+spec+"}"), &s.Spec)).To(Succeed())
	db := s.read(must.Get(profile.Find(v1alpha1.DatabaseReference{Kind: "PerconaServerMongoDB"})))
	g.Expect(db.Fault).To(Succeed())
	need, _ := db.Role("ssl")
	return need.TLS
}

func TestPerconasCertificateCoversTheMembersThatTheOperatorMakes(t *testing.T) {
	for spec, hosts := range map[string]string{
		"replsets: []": "db-rs0-0.db-rs0 db-rs0-1.db-rs0 db-rs0-2.db-rs0",
		"replsets: [{size: 1}, {name: a, size: 1}, {name: '', size: 1}]":                                          "db-rs0-0.db-rs0 db-a-0.db-a db-rs2-0.db-rs2",
		"replsets: [{arbiter: {enabled: true, size: 1}, nonvoting: {enabled: true, size: 1}, hidden: {size: 1}}]": "db-rs0-arbiter-0.db-rs0 db-rs0-nv-0.db-rs0",
		"sharding: {enabled: true, configsvrReplSet: {hidden: {enabled: true, size: 1}}}, replsets: [{}]":         "db-cfg-hidden-0.db-cfg db-mongos",
		"crVersion: 1.14.0, replsets: [{size: 1}]":                                                                "db-rs0-0.db-rs0 db-rs0-1.db-rs0 db-rs0-2.db-rs0",
		"crVersion: 1.14.0, replsets: [{size: 2}]":                                                                "db-rs0-0.db-rs0 db-rs0-1.db-rs0 db-rs0-2.db-rs0",
		"crVersion: 1.14.0, replsets: [{size: 3}]":                                                                "db-rs0-0.db-rs0 db-rs0-1.db-rs0 db-rs0-2.db-rs0",
		"crVersion: 1.14.0, replsets: [{size: 2, arbiter: {enabled: true, size: 1}}]":                             "db-rs0-0.db-rs0 db-rs0-1.db-rs0 db-rs0-2.db-rs0 db-rs0-3.db-rs0 db-rs0-arbiter-0.db-rs0",
	} {
		g := NewWithT(t)
		want := strings.Fields(strings.ReplaceAll(hosts+" ", " ", ".shop.svc.cluster.local "))
		g.Expect(perconaCertificate(g, spec).Hosts).To(ConsistOf(want), spec)
	}
}

func TestPerconasCertificateHasTheOperatorsOtherNames(t *testing.T) {
	g := NewWithT(t)
	tls := perconaCertificate(g, `search: {enabled: true}, replsets: [{
		splitHorizons: {a: {outside: "replaced.example.com", inside: "kept.example.com:27017"}},
		replsetOverrides: {a: {horizons: {outside: "new.example.com:1"}}, b: {horizons: {outside: added.example.com}}, c: {}}}]`)
	g.Expect(tls.Hosts).To(ConsistOf("kept.example.com", "new.example.com", "added.example.com"))
	g.Expect(tls.IssueNames).To(ContainElements("*.db-rs0.shop.svc.cluster.local", "*.db-rs0-search.shop.svc.cluster.local", "new.example.com"))
	g.Expect(tls.IssueNames).NotTo(ContainElement(Or(Equal("db-"), Equal("replaced.example.com"))))
}
