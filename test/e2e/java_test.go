package e2e

import (
	"crypto/x509"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

// project writes the data of a Secret to a folder, as a kubelet would.
func project(content data) string {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	Expect(cluster.WriteFiles(dir, content)).To(Succeed())
	return dir
}

func runIn(dir, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", program, err, output)
	}
	return string(output), nil
}

func keytool(dir, store string, args ...string) string {
	GinkgoHelper()
	return must.Get(runIn(dir, "keytool", append(args, "-J-Duser.language=en", "-noprompt", "-keystore", store, "-storepass:file", store+"-password")...))
}

func handshake(server, client data) (string, error) {
	return runIn("", "java", cluster.Path("test", "e2e", "testdata", "Handshake.java"), project(server), project(client))
}

var _ = Describe("Java stores", func() {
	var ns namespace
	BeforeEach(func() {
		RequiresPrograms(GinkgoTB(), "javac")
		ns = plainNamespace()
	})

	It("generates stores of either format that keytool reads and a JVM connects with", func() {
		ns.runSet("app", `secrets: [
			{name: server, role: keystore, source: Generate, keystore: {format: JKS}, tls: {ipAddresses: [127.0.0.1], privateKey: {algorithm: RSA}}},
			{name: client, role: keystore, source: Generate}]`)
		server, client := ns.Data("server"), ns.Data("client")
		Expect(keytool(project(server), "keystore", "-list")).To(ContainAll("Keystore type: JKS", "PrivateKeyEntry"))
		Expect(keytool(project(client), "keystore", "-list")).To(ContainAll("Keystore type: PKCS12", "PrivateKeyEntry"))
		Expect(handshake(server, client)).To(ContainSubstring("CN=client reached CN=server"))

		writes := ns.expectQuiet()
		ns.Patch(ns.Secret("server"), `{"metadata":{"annotations":{"certlatch.io/wake":"up"}}}`)
		Expect(ns.expectQuiet()).To(Equal(writes))
	})

	It("builds stores from external PEM, with every CA of the bundle", func() {
		old, next := testpki.Root("root"), testpki.Root("root")
		intermediate := next.CA("issuing")
		client := intermediate.Leaf("client").Data(old, next)
		client["tls.crt"] = append(client["tls.crt"], testpki.PEM(intermediate)...)
		ns.putSecret("client-pem", client)
		ns.putSecret("server-pem", old.Leaf("server", func(c *x509.Certificate) { c.IPAddresses = []net.IP{net.IPv4(127, 0, 0, 1)} }).Data(old, next))
		ns.runSet("app", `secrets: [
			{name: server, role: keystore, from: {name: server-pem}},
			{name: client, role: keystore, from: {name: client-pem}, keystore: {format: JKS}}]`)
		for _, name := range []string{"server", "client"} {
			Expect(keytool(project(ns.Data(name)), "truststore", "-list")).To(ContainSubstring("contains 2 entries"))
		}
		Expect(handshake(ns.Data("server"), ns.Data("client"))).To(ContainSubstring("CN=client reached CN=server"))
	})

	DescribeTable("judges keytool's own stores as the JVM does", func(format string) {
		dir := project(data{"keystore-password": []byte("Jq4vN8xw"), "truststore-password": []byte("Zt7mK2pd")})
		keytool(dir, "keystore", "-genkeypair", "-storetype", format, "-keyalg", "EC", "-dname", "CN=node", "-ext", "san=ip:127.0.0.1", "-keypass:file", "keystore-password")
		keytool(dir, "keystore", "-exportcert", "-file", "node.der")
		keytool(dir, "truststore", "-importcert", "-storetype", format, "-file", "node.der")
		theirs := data{}
		for _, key := range []string{"keystore", "truststore", "keystore-password", "truststore-password"} {
			theirs[key] = must.Get(os.ReadFile(filepath.Join(dir, key)))
		}
		ns.putSecret("stores", theirs)
		ns.runSet("app", "secrets: [{name: stores, role: keystore}]")
		Expect(handshake(theirs, theirs)).To(ContainSubstring("CN=node reached CN=node"))

		theirs["truststore-password"] = theirs["keystore-password"]
		ns.putSecret("stores", theirs)
		ns.EventuallySet("app").Should(waitBecause("InvalidSecret", "truststore does not open with the password in truststore-password"))
		Expect(handshake(theirs, theirs)).Error().To(MatchError(ContainSubstring("password was incorrect")))
	}, Entry(nil, "JKS"), Entry(nil, "PKCS12"))
})
