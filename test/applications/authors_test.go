package applications

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

// author returns a client that may write sets in the namespace, and do nothing else.
func (ns namespace) author() client.Client {
	ns.Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: author}}",
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: author},
			rules: [{apiGroups: [certlatch.io], resources: [secretsets], verbs: [create, get, patch]}]}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: author},
			roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: author}, subjects: [{kind: ServiceAccount, name: author}]}`)
	author := must.Get(cluster.Connect(must.Get(ns.KubeconfigFor(ctx, ns.Name, "author"))))
	ns.Eventually(func() error { return author.Create(ctx, ns.set("probe", secrets(password)), client.DryRunAll) }).Should(Succeed())
	return author
}

func (ns namespace) set(name string, spec ...string) client.Object {
	return ns.Parse(SetManifest(name, spec...))[0]
}

func TestAnAuthorWhoMayNotReadSecretsCannotSendOneOut(t *testing.T) {
	ns := newNamespace(t)
	theirs, author := ns.another(), ns.author()
	ns.PutSecret("private", data{"token": []byte("value")})
	const copied = "{name: copied, role: opaque, from: {name: private}}"
	beDenied := MatchError(ContainSubstring("only someone who may get every Secret of the namespace"))

	ns.OK(author.Create(ctx, ns.set("plain", secrets(copied))))
	for _, spec := range []string{
		secrets(with(copied, theirs.sharing())),
		secrets(with("{name: private, role: opaque}", theirs.sharing())),
		secrets(with(copied, "metadata: {annotations: {example.com/replicate-to: anywhere}}")),
		secrets(with(copied, "metadata: {labels: {example.com/export: all}}")),
		secrets(certificate) + ", " + with(bundle, theirs.sharing()),
	} {
		ns.Expect(author.Create(ctx, ns.set("sender", spec))).To(beDenied, spec)
		ns.Expect(author.Patch(ctx, ns.Set("plain"), MergePatch("spec: {"+spec+"}"))).To(beDenied, spec)
	}

	// Nor can they turn what an administrator shares to another source.
	ns.ApplySet("shared", secrets(with("{name: public, role: opaque}", theirs.sharing())))
	turned := secrets(with("{name: public, role: opaque, from: {name: private}}", theirs.sharing()))
	ns.Expect(author.Patch(ctx, ns.Set("shared"), MergePatch("spec: {"+turned+"}"))).To(beDenied)
	ns.OK(author.Patch(ctx, ns.Set("shared"), MergePatch("metadata: {annotations: {certlatch.io/renew: now}}")))
	ns.OK(author.Create(ctx, ns.set("filler", secrets("{name: public, role: opaque, from: {name: private}}"))))
	theirs.ApplySet("app", secrets(ns.copyOf("public")))
	ns.EventuallySet("shared").Should(haveSecret("public", "NotShared", "SecretSet filler writes it"))
	theirs.Consistently(theirs.Data).WithArguments("public").Should(BeNil())
}

func TestMetadataReachesTheSecretAndTakesNoKeyOfCertlatchs(t *testing.T) {
	ns := newNamespace(t)
	ns.ApplySet("app", secrets(with(password, "metadata: {labels: {team: payments}, annotations: {example.com/note: any}}")))
	ns.EventuallySecret("orders-app").Should(And(
		HaveField("Labels", HaveKeyWithValue("team", "payments")), HaveField("Annotations", HaveKeyWithValue("example.com/note", "any"))))
	for _, metadata := range []string{"labels: {certlatch.io/set: other}", "annotations: {certlatch.io/owner: external}"} {
		ns.Expect(ns.TryApply(SetManifest("app", secrets(with(password, "metadata: {"+metadata+"}"))))).To(MatchError(ContainSubstring("certlatch.io/")))
	}
	before := ns.Data("orders-app")
	ns.ApplySet("app", secrets(password))
	ns.EventuallySecret("orders-app").ShouldNot(Or(HaveField("Labels", HaveKey("team")), HaveField("Annotations", HaveKey("example.com/note"))))
	ns.Expect(ns.Data("orders-app")).To(Equal(before))
}

func TestWhatAnInstallationAllows(t *testing.T) {
	t.Parallel()
	c := StartCluster(t, cluster.Install("config/default"))
	giver := namespace{NewNamespace(t, c)}
	receiver := giver.another()
	must.Get(c.Kubectl(ctx, "", "delete", "validatingadmissionpolicybinding", "certlatch-sharing"))
	giver.ApplySet("orders", secrets(with(password, receiver.sharing()+", metadata: {labels: {team: payments}}")))
	receiver.ApplySet("app", secrets(giver.copyOf("orders-app")))

	t.Log("Without the policy")
	giver.OK(c.RestartController(ctx))
	giver.EventuallySet("orders").Should(And(BeReady(), haveSecret("orders-app", "NotAllowed", "--share-without-policy")))
	receiver.EventuallySet("app").Should(haveSecret("orders-app", "WaitingForSecret", "see the status of that set"))
	giver.Expect(giver.Secret("orders-app").Labels).NotTo(HaveKey("team"))

	t.Log("For one of the namespaces")
	giver.OK(c.RestartController(ctx, "--share-without-policy", "--namespaces="+giver.Name))
	giver.EventuallySet("orders").Should(haveSecret("orders-app", "NotShared", "does not look after namespace "+receiver.Name))
	giver.OK(c.RestartController(ctx, "--share-without-policy", "--namespaces="+receiver.Name))
	receiver.EventuallySet("app").Should(haveSecret("orders-app", "NotShared", "does not look after namespace "+giver.Name))
	receiver.Expect(receiver.Data("orders-app")).To(BeNil())

	t.Log("For both")
	giver.OK(c.RestartController(ctx, "--share-without-policy", "--namespaces="+giver.Name+","+receiver.Name))
	receiver.EventuallyData("orders-app").Should(Equal(giver.Data("orders-app")))
	giver.Expect(giver.Secret("orders-app").Labels).To(HaveKeyWithValue("team", "payments"))
}
