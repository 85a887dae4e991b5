package gitops

import (
	"crypto/rand"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/operators"
)

var _ = Describe("The recipe for", func() {
	var s shop
	BeforeEach(func() { s = newShop() })

	apply := func(recipe string) { kubectl("apply", "--kustomize", s.path("examples/recipes/"+recipe)) }
	expectHeldFor := func(reason, source string) {
		GinkgoHelper()
		Eventually(s.condition("Ready")).Should(And(HavePrefix(reason), ContainSubstring(source)))
		s.expectHeld()
	}
	// expectDelivered also sees that the annotation keeps off a set that would generate the source.
	expectDelivered := func(source, name string) {
		GinkgoHelper()
		s.finishBootstrap()
		Expect(s.ExistingSecret(name).Data).To(Equal(s.ExistingSecret(source).Data))
		Expect(s.ExistingSecret(name).Annotations).NotTo(HaveKeyWithValue(v1alpha1.OwnerAnnotation, "external"))
		Expect(s.ExistingSecret(source).Annotations).To(HaveKeyWithValue(v1alpha1.OwnerAnnotation, "external"))

		s.ApplySet("rival", "secrets: [{name: "+source+", role: opaque, source: Generate, keys: [{name: token}]}]")
		Eventually(func() []v1alpha1.SecretStatus { return s.Set("rival").Status.Secrets }).Should(ConsistOf(And(HaveField("Owner", v1alpha1.OwnerExternal), HaveField("Reason", Not(Equal(v1alpha1.ReasonOwnershipConflict))))))
		Expect(kube.Writes("certlatch", s.Name)).To(And(
			ContainElement(HaveField("Object.Name", name)), Not(ContainElement(HaveField("Object.Name", source)))))
	}

	It("cert-manager holds the database until the certificate is issued", func() {
		restoreIssuer := withoutIssuer()
		apply("cert-manager")
		expectHeldFor("WaitingForSecret", "orders-ssl-issued")
		restoreIssuer()
		expectDelivered("orders-ssl-issued", "orders-ssl")
	})

	It("External Secrets holds the database until the users are synced", Label("external-secrets"), func() {
		apply("external-secrets")
		expectHeldFor("WaitingForSecret", "orders-users-issued")
		sync, users := s.syncExternalSecret, operators.PerconaUsers()
		if realExternalSecrets.isSet() {
			sync = runExternalSecrets
		}
		sync(users)
		expectDelivered("orders-users-issued", "orders-users")
		Expect(s.Data("orders-users")).To(Equal(users))
	})

	It("Sealed Secrets holds the database until the users are unsealed", Label("sealed-secrets"), func() {
		apply("sealed-secrets")
		expectHeldFor("WaitingForSecret", "orders-users-issued")
		unseal, users := s.unseal, operators.PerconaUsers()
		if realSealedSecrets.isSet() {
			unseal = s.runSealedSecrets
		}
		unseal(users)
		expectDelivered("orders-users-issued", "orders-users")
		Expect(s.Data("orders-users")).To(Equal(users))
	})

	// SOPS decrypts before anything is applied, so the cluster sees only the filled-in file.
	const sopsFile = "examples/recipes/sops/users.sops.yaml"

	It("SOPS holds the database until the passwords are filled in", func() {
		apply("sops")
		expectHeldFor("InvalidSecret", "orders-users-issued")
		s.write(sopsFile, regexp.MustCompile(`""`).ReplaceAllStringFunc(s.read(sopsFile), func(string) string { return rand.Text() }))
		apply("sops")
		expectDelivered("orders-users-issued", "orders-users")
	})

	It("SOPS encrypts the values and leaves the metadata", func() {
		var config struct {
			Rules []struct {
				Path      string `json:"path_regex"`
				Encrypted string `json:"encrypted_regex"`
			} `json:"creation_rules"`
		}
		Expect(yaml.Unmarshal([]byte(s.read("examples/recipes/sops/.sops.yaml")), &config)).To(Succeed())
		Expect(config.Rules).To(HaveLen(1))
		Expect(sopsFile).To(MatchRegexp(config.Rules[0].Path))
		var encrypted []string
		for field := range parse(s.read(sopsFile)).Object {
			if must.Get(regexp.MatchString(config.Rules[0].Encrypted, field)) {
				encrypted = append(encrypted, field)
			}
		}
		Expect(encrypted).To(ConsistOf("stringData"))
	})
})
