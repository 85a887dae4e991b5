package ownership_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// resource is named r, in the namespace home, unless fields has metadata.
func resource(kind, fields string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	must.Do(yaml.Unmarshal([]byte("{"+fields+"}"), &object.Object))
	kind, group, _ := strings.Cut(kind, ".")
	object.SetAPIVersion(strings.TrimPrefix(group+"/v1", "/"))
	object.SetKind(kind)
	object.SetName("r")
	object.SetNamespace("home")
	return object
}

var namespaces = []ownership.Namespace{
	{Name: "home"}, {Name: "shop", Labels: map[string]string{"team": "a"}}, {Name: "shop-2"}, {Name: "unseen", Unseen: true},
}

// claimsOf has namespace/secret for each claim, with a question mark if it is in doubt.
func claimsOf(object *unstructured.Unstructured) (found []string) {
	for _, target := range ownership.Targets(object) {
		for _, namespace := range namespaces {
			if claim, claims := target.In(namespace); claims {
				text := namespace.Name + "/" + claim.Secret + map[bool]string{true: "?"}[claim.Maybe]
				found = append(found, strings.TrimSuffix(text+":"+string(target.Mode), ":"))
			}
		}
	}
	return found
}

func TestEachKindWritesWhereItsToolDoes(t *testing.T) {
	const (
		external  = "ExternalSecret.external-secrets.io"
		cluster   = "ClusterExternalSecret.external-secrets.io"
		reflector = "reflector.v1.k8s.emberstack.com/reflection-"
		reflects  = reflector + "allowed: 'true', " + reflector + "auto-enabled: 'true'"
		vault     = "spec: {destination: {name: s, create: true}}"
		infisical = "spec: {managedSecretReference: {secretName: s, secretNamespace: shop}}"
	)
	annotated := func(annotations string) string { return "metadata: {annotations: {" + annotations + "}}" }
	tested := map[string]bool{}
	for _, tc := range []struct{ kind, fields, want string }{
		{"Certificate.cert-manager.io", "spec: {secretName: s}", "home/s"},
		{"Certificate.cert-manager.io", "spec: [1]", ""},
		{"Bundle.trust.cert-manager.io", "spec: {target: {configMap: {key: k}}}", ""},
		{"Bundle.trust.cert-manager.io", "spec: {target: {secret: {key: k}}}", "home/r:share shop/r:share shop-2/r:share unseen/r:share"},
		{"Bundle.trust.cert-manager.io", "spec: {target: {secret: {key: k}, namespaceSelector: {matchLabels: {team: a}}}}", "shop/r:share unseen/r?:share"},
		{external, "", "home/r"},
		{external, "spec: {target: {name: s, creationPolicy: Merge}}", "home/s:merge"},
		{external, "spec: {target: {creationPolicy: None}}", "home/r:none"},
		{external, "spec: {target: {manifest: {apiVersion: v1, kind: ConfigMap}}}", ""},
		{external, "spec: {target: {manifest: {apiVersion: example.com/v1, kind: Secret}}}", ""},
		{external, "spec: {target: {name: s, manifest: {apiVersion: v1, kind: Secret}}}", "home/s"},
		{external, "spec: {target: 7}", "home/r"},
		{cluster, "spec: {externalSecretSpec: {}}", ""},
		{cluster, "spec: {externalSecretName: s, externalSecretSpec: {}, namespaces: [shop-2], namespaceSelectors: [{matchLabels: {team: a}}]}", "shop/s shop-2/s unseen/s?"},
		{cluster, "spec: {externalSecretSpec: {target: {name: s}}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop}}}", "shop/s"},
		{cluster, "spec: {externalSecretSpec: {}, namespaceSelectors: [{}]}", "home/r shop/r shop-2/r unseen/r"},
		{"SecretProviderClass.secrets-store.csi.x-k8s.io", "spec: {secretObjects: [{secretName: a}, {secretName: ' b '}]}", "home/a home/b"},
		{"VaultStaticSecret.secrets.hashicorp.com", "spec: {destination: {name: s}}", "home/s:merge"},
		{"VaultDynamicSecret.secrets.hashicorp.com", vault, "home/s"},
		{"VaultPKISecret.secrets.hashicorp.com", vault, "home/s"},
		{"HCPVaultSecretsApp.secrets.hashicorp.com", vault, "home/s"},
		{"VaultSecret.ricoberger.de", "spec: {reconcileStrategy: Merge}", "home/r:share"},
		{"OnePasswordItem.onepassword.com", "", "home/r"},
		{"Deployment.apps", "spec: {template: {" + annotated("operator.1password.io/item-name: s") + "}}", "home/s:share"},
		{"Deployment.apps", "spec: {}", ""},
		{"InfisicalSecret.secrets.infisical.com", "spec: {managedKubeSecretReferences: [{secretName: a}, {secretName: b, secretNamespace: shop}]}", "home/a shop/b"},
		{"InfisicalDynamicSecret.secrets.infisical.com", infisical, "shop/s"},
		{"InfisicalStaticSecret.secrets.infisical.com", "spec: {targets: [{kind: ConfigMap, name: a}, {kind: Secret, name: b, namespace: shop}]}", "shop/b"},
		{"DopplerSecret.secrets.doppler.com", "spec: {managedSecret: {name: s, namespace: shop}}", "shop/s"},
		{"DopplerSecret.secrets.doppler.com", "spec: {managedSecret: {name: s, namespace: '${NS}'}}", "home/s? shop/s? shop-2/s? unseen/s?"},
		{"BitwardenSecret.k8s.bitwarden.com", "spec: {secretName: s}", "home/s"},
		{"AzureKeyVaultSecret.spv.no", "spec: {output: {secret: {name: s}}}", "home/s:share"},
		{"AzureKeyVaultSecret.spv.no", "spec: {vault: {name: only-injected}}", ""},
		{"SealedSecret.bitnami.com", "spec: {encryptedData: {k: v}}", "home/r"},
		{"SopsSecret.isindir.github.com", "spec: {secretTemplates: [{name: a, data: {k: v}}, {name: b}]}", "home/a home/b"},
		{"StringSecret.secretgenerator.mittwald.de", "spec: {data: {k: v}}", "home/r"},
		{"BasicAuth.secretgenerator.mittwald.de", "", "home/r"},
		{"SSHKeyPair.secretgenerator.mittwald.de", "", "home/r"},
		{"Password.secretgen.k14s.io", "", "home/r"},
		{"Certificate.secretgen.k14s.io", "", "home/r"},
		{"RSAKey.secretgen.k14s.io", "", "home/r"},
		{"SSHKey.secretgen.k14s.io", "", "home/r"},
		{"SecretTemplate.secretgen.carvel.dev", "", "home/r"},
		{"SecretImport.secretgen.carvel.dev", "spec: {fromNamespace: shop}", "home/r"},
		{"ObjectBucketClaim.objectbucket.io", "", "home/r"},
		{"Password.generators.external-secrets.io", "spec: {length: 9}", ""},
		{"Instance.example.com", "spec: {writeConnectionSecretToRef: {name: s, namespace: shop}}", "shop/s"},
		{"ClusterSecret.clustersecret.io", "matchNamespace: [sh], avoidNamespaces: ['.*-2']", "shop/r"},
		{"ClusterSecret.clustersecret.io", "data: {k: v}", "home/r shop/r shop-2/r unseen/r"},
		{"ClusterPolicy.kyverno.io", "spec: {rules: [{generate: {kind: Secret, name: s, namespace: shop}}, {generate: {kind: Role, name: x}}]}", "shop/s?"},
		{"Policy.kyverno.io", "spec: {rules: [{generate: {foreach: [{kind: Secret, name: s}]}}]}", "home/s?"},
		{"Secret", annotated("note: nothing"), ""},
		{"Secret", annotated("secret-generator.v1.mittwald.de/autogenerate: password"), "home/r:merge"},
		{"Secret", annotated(reflector + "allowed: 'true'"), ""},
		{"Secret", annotated(reflects), "shop/r shop-2/r unseen/r"},
		{"Secret", annotated(reflects + ", " + reflector + "allowed-namespaces: 'shop.*, home', " + reflector + "auto-namespaces: 'shop,unseen'"), "shop/r"},
		{"Secret", annotated(reflects + ", " + reflector + "auto-namespaces: shop-2, " + reflector + "auto-namespaces-selector: team=a"), "shop/r shop-2/r unseen/r?"},
		{"Secret", annotated(reflects + ", " + reflector + "auto-namespaces: '(?!shop).*'"), "shop/r? shop-2/r? unseen/r?"},
		{"Secret", annotated("reflector.v1.k8s.emberstack.com/reflects: shop/s"), "home/r:merge"},
		{"Secret", annotated("replicator.v1.mittwald.de/replicate-to: 'shop-[0-9]'"), "shop-2/r:share"},
		{"Secret", annotated("replicator.v1.mittwald.de/replicate-to-matching: team"), "shop/r:share unseen/r?:share"},
		{"Secret", annotated("replicator.v1.mittwald.de/replicate-from: shop/s, replicator.v1.mittwald.de/replicate-to: shop"), "home/r:merge"},
		{"Secret", annotated("kubed.appscode.com/sync: ''"), "shop/r shop-2/r unseen/r"},
		{"Secret", annotated("kubed.appscode.com/sync: 'true'"), "shop/r shop-2/r unseen/r"},
		{"Secret", annotated("kubed.appscode.com/sync: team=a"), "shop/r unseen/r?"},
	} {
		object := resource(tc.kind, tc.fields)
		NewWithT(t).Expect(claimsOf(object)).To(HaveExactElements(strings.Fields(tc.want)), "%s %s", tc.kind, tc.fields)
		ownership.Trim(object)
		NewWithT(t).Expect(claimsOf(object)).To(HaveExactElements(strings.Fields(tc.want)), "trimmed: %s", tc.kind)
		tested[tc.kind] = true
	}
	for _, kind := range ownership.ClaimKinds() {
		NewWithT(t).Expect(tested).To(HaveKey(kind.GroupKind().String()))
	}
}

func TestTheKeysOfAnExternalSecretAreKnownOnlyIfItShowsThemAll(t *testing.T) {
	const (
		listed = "data: [{secretKey: b}, {secretKey: a}]"
		bulk   = "dataFrom: [{extract: {key: all}}]"
	)
	template := func(fields string) string { return ", target: {template: {" + fields + "}}" }
	for spec, want := range map[string][]string{
		listed:                           {"a", "b"},
		listed + template("type: x"):     {"a", "b"},
		listed + template("data: {c: }"): {"c"},
		listed + template("data: {c: d}, mergePolicy: Merge"):           {"a", "b", "c"},
		listed + template("data: {c: d}, templateFrom: [{literal: e}]"): nil,
		listed + template("data: {'{{ .a }}': d}"):                      nil,
		listed + ", " + bulk:                                nil,
		bulk + template("data: {c: d}"):                     {"c"},
		bulk + template("data: {c: d}, mergePolicy: Merge"): nil,
		"data: [{secretKey: '${KEY}'}, {secretKey: a}]":     nil,
	} {
		targets := ownership.Targets(resource("ExternalSecret.external-secrets.io", "spec: {"+spec+"}"))
		NewWithT(t).Expect(targets[0].Content().Keys).To(Equal(want), spec)
	}
}

func TestACachedResourceKeepsNoValue(t *testing.T) {
	for kind, fields := range map[string]string{
		"ClusterSecret.clustersecret.io":           "data: {k: hunter2}",
		"SealedSecret.bitnami.com":                 "spec: {encryptedData: {k: hunter2}, template: {data: {k: hunter2}}}",
		"SopsSecret.isindir.github.com":            "spec: {secretTemplates: [{name: a, stringData: {k: hunter2}}]}",
		"StringSecret.secretgenerator.mittwald.de": "spec: {data: {k: hunter2}}, status: {was: hunter2}",
		"SSHKeyPair.secretgenerator.mittwald.de":   "spec: {privateKey: hunter2}",
	} {
		object := resource(kind, fields)
		ownership.Trim(object)
		NewWithT(t).Expect(fmt.Sprint(object)).NotTo(ContainSubstring("hunter2"), kind)
	}
}

func TestANameThatIsFilledInLaterKeepsItsFixedParts(t *testing.T) {
	names := []string{"db-app", "db-login", "web-login", "login"}
	for text, want := range map[string][]string{
		"db-app": {"db-app"}, "${APP}-login": {"db-login", "web-login"}, "db${A}-${B:=x}": {"db-app", "db-login"},
		"login${A}login": {}, "ENC[AES256_GCM,data:AA==,type:str]": names,
	} {
		isRuledOut := func(name string) bool { return !ownership.MayBecome(text, name) }
		NewWithT(t).Expect(slices.DeleteFunc(slices.Clone(names), isRuledOut)).To(Equal(want), text)
	}
}
