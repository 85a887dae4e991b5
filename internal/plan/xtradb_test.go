package plan_test

import (
	"crypto/x509"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testpki"
)

const (
	xtraDB = "database: {kind: PerconaXtraDBCluster, name: db}, unlisted: Generate"
	nodes  = "db-ssl-internal"
)

func TestAProfileMayPreferRSA(t *testing.T) {
	w := newWorld(t, xtraDB+", secrets: [{name: db-ssl, role: ssl, source: Generate, tls: {privateKey: {algorithm: ECDSA}}}]")
	w.setDatabase("")
	w.Expect(w.bundle(nodes).Leaf().PublicKeyAlgorithm).To(Equal(x509.RSA))
	w.Expect(w.bundle("db-ssl").Leaf().PublicKeyAlgorithm).To(Equal(x509.ECDSA))
}

func TestAPasswordThatWouldStopTheOperatorIsInvalid(t *testing.T) {
	w := newWorld(t, xtraDB+", secrets: [{name: db-secrets, role: users}]")
	for password, want := range map[string]string{"*Xq81Lm": "InvalidSecret", "Xq81:Lm": "InvalidSecret", "Xq81*Lm": "Valid"} {
		users := data{"proxyadmin": []byte(password)}
		for _, user := range []string{"root", "xtrabackup", "monitor", "operator", "replication"} {
			users[user] = []byte("*Hn52:Rt")
		}
		w.put("db-secrets", users)
		w.Expect(w.status("db-secrets")).To(HaveField("Reason", want), password)
	}
}

func TestIntermediatesGoIntoTheCAsOfADatabaseThatLooksOnlyThere(t *testing.T) {
	root := testpki.Root("root")
	ca := root.CA("issuing")
	supplied := ca.Leaf("db").Data(root)
	supplied["tls.crt"] = append(supplied["tls.crt"], testpki.PEM(ca)...)
	for entry, want := range map[string]string{"": "InvalidSecret", ", waive: [{check: Intermediates}]": "Valid"} {
		w := newWorld(t, xtraDB+", secrets: [{name: "+nodes+", role: sslInternal"+entry+"}]")
		w.put(nodes, supplied)
		w.Expect(w.status(nodes)).To(HaveField("Reason", want), entry)
	}

	w := newWorld(t, xtraDB+", secrets: [{name: "+nodes+", role: sslInternal, from: {name: source}}, {name: db-ssl, role: ssl, from: {name: source}}]")
	w.put("source", supplied)
	w.Expect(w.status(nodes)).To(beValid())
	w.Expect(w.bundle(nodes).Trust).To(ConsistOf(root.Certificate, ca.Certificate))
	w.Expect(w.bundle("db-ssl").Trust).To(ConsistOf(root.Certificate))
}

func TestIntermediatesFollowTheIssuer(t *testing.T) {
	w := newWorld(t, viaIssuer+xtraDB+", freeze: {timeout: 0s}")
	c := w.useCompany()
	long := testpki.Valid(w.now.Add(-day), w.now.Add(3000*day))
	c.ca = c.root.CA("first", long)
	w.setDatabase("")
	w.Expect(w.bundle(nodes).Trust).To(ConsistOf(c.root.Certificate, c.ca.Certificate))
	w.presence.Runs = true
	w.roll()

	c.ca = c.root.CA("second", long)
	w.request("certlatch.io/renew", "1")
	w.Expect(w.roll()).To(BeEmpty(), "the root is the same")
	w.Expect(w.status(nodes)).To(beValid())
	w.Expect(w.bundle(nodes).Trust).To(ContainElements(c.root.Certificate, c.ca.Certificate))

	c.root = testpki.Root("another", long)
	c.ca = c.root.CA("third", long)
	w.request("certlatch.io/renew", "2")
	w.Expect(w.rotation().Step).To(BeEquivalentTo("Trust"))
	for _, step := range []string{"Switch", "Drop", ""} {
		w.Expect(w.status(nodes).State).To(BeEquivalentTo("Ready"))
		w.Expect(w.roll()).To(BeEquivalentTo(step))
	}
	w.Expect(w.bundle(nodes).Trust).To(ConsistOf(c.root.Certificate, c.ca.Certificate))
}
