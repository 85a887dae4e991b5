package cli

import (
	"fmt"
	"strings"

	. "github.com/onsi/gomega"

	. "github.com/certlatch/certlatch/test/internal/fixture"
)

const (
	scyllaPods    = "scylla/cluster: events, app.kubernetes.io/name: scylla"
	cassandraPods = "app.kubernetes.io/managed-by: cass-operator, cassandra.datastax.com/cluster: carts, cassandra.datastax.com/datacenter: dc1"
	anyContainer  = "containers: [{name: db, image: registry.example/db}]"
)

func waiting(reason, message string) string {
	return fmt.Sprintf("{phase: Pending, containerStatuses: [{name: db, image: '', imageID: '', ready: false, restartCount: 0, state: {waiting: {reason: %s, message: %q}}}]}", reason, message)
}

func notMounted(secret string) string {
	return fmt.Sprintf(`MountVolume.SetUp failed for volume "certs" : secret %q not found`, secret)
}

func operatorsOwnSecret(n namespace) {
	db := n.Apply(shared("scylla"))
	n.warn(db, "InvalidManagerAgentConfig", `can't get agent token: secret "scylla-agent-config" not found`)
	for _, name := range []string{"events-east-a-0", "events-east-a-1"} {
		pod := n.pod(name, scyllaPods, "{"+anyContainer+"}", waiting("PodInitializing", ""))
		n.warn(pod, "FailedMount", notMounted("events-local-serving-certs"))
	}
	n.warn(n.pod("bystander", "", "{"+anyContainer+"}", waiting("ContainerCreating", "")), "FailedMount", notMounted("unrelated"))
	n.Expect(n.doctor()).To(And(omits("unrelated"), says(1,
		"ScyllaCluster/events is not starting. Its Secrets are not ready.",
		"error: Secret "+n.Name+"/scylla-agent-config: it does not exist yet",
		"warning: the operator says of ScyllaCluster/events: can't get agent token",
		"error: Pods events-east-a-0, events-east-a-1: FailedMount on Secret "+n.Name+"/events-local-serving-certs, which is the operator's own to make")))

	n.Apply(SecretManifest("events-local-serving-certs", "tls.key: hunter2"))
	n.Expect(n.doctor()).To(says(1, "note: Pods events-east-a-0, events-east-a-1: FailedMount", "which it has made since"))
}

func unqualifiedImage(n namespace) {
	const (
		short     = "datastax/cass-config-builder:1.0-ubi7"
		qualified = "registry.connect.redhat.com/" + short
		mismatch  = `/redhat: the image "` + short + `" (spec.configBuilderImage) names no registry`
		internal  = `{apiVersion: v1, kind: Secret, metadata: {name: default-dockercfg-x7k2p}, type: kubernetes.io/dockercfg,
  stringData: {.dockercfg: '{"image-registry.openshift-image-registry.svc:5000": {"password": "hunter2"}}'}}`
	)
	n.Apply(shared("cassandra"), shared("redhat"), internal, account("default", "default-dockercfg-x7k2p", "redhat"), account("carts"))
	failing := func(image, fields string) outcome {
		pod := n.pod("carts-dc1-0", cassandraPods, fmt.Sprintf("{containers: [{name: db, image: %q}], %s}", image, fields),
			waiting("ImagePullBackOff", fmt.Sprintf("Back-off pulling image %q", image)))
		defer n.Delete(pod)
		n.warn(pod, "Failed", fmt.Sprintf("Failed to pull image %q: rpc error: code = Unknown desc = reading manifest 1.0-ubi7: unauthorized: authentication required", image))
		n.warn(pod, "Failed", "Error: ImagePullBackOff")
		return n.doctor()
	}
	const both, stale = "imagePullSecrets: [{name: default-dockercfg-x7k2p}, {name: redhat}]", "imagePullSecrets: [{name: default-dockercfg-x7k2p}]"

	n.Expect(failing(short, both)).To(And(says(1, "Its Secrets are fine.", mismatch, "write it as "+qualified), omits("PullSecretUnused"), omits("dockercfg")))
	n.Expect(failing(short, "serviceAccountName: carts")).To(says(1, mismatch, "linked to the ServiceAccount default, but the pods run as carts"))
	n.Expect(failing(short, stale)).To(says(1, mismatch, "the pod was created before it was linked to the ServiceAccount default"))
	n.Expect(failing(qualified, stale)).To(And(says(1, "the pod was created before it was linked"), omits("PullSecretMismatch")))
	n.Expect(failing(qualified, "imagePullSecrets: [{name: typo}]")).To(says(1, "/typo: it does not exist", "/redhat: the pods list only typo"))
	n.Expect(failing(qualified, both)).To(And(says(1, "the registry rejected the login in Secret redhat"), omits("PullSecret")))
}

// ledger applies a StatefulSet that makes no pods, so that a case can make its own.
func (n namespace) ledger() {
	n.Apply(strings.Replace(shared("ledger"), "spec:", "spec:\n  replicas: 0", 1), SecretManifest("ledger-admin", "password: hunter2Xq81LmPz7"))
}

func registryAnswers(n namespace) {
	n.ledger()
	n.Apply(strings.ReplaceAll(shared("redhat"), "registry.connect.redhat.com", "registry.example"))
	const prefix = `failed to pull and unpack image "registry.example/db:latest": failed to resolve reference "registry.example/db:latest": `
	answers := map[string]struct{ said, reason string }{
		"expired":   {prefix + "failed to authorize: failed to fetch oauth token: unexpected status: 401 Unauthorized", "PullRejected"},
		"password":  {"unable to retrieve auth token: invalid username/password", "PullRejected"},
		"no-tag":    {prefix + "registry.example/db:latest: not found", "ImageNotFound"},
		"unknown":   {"reading manifest latest in registry.example/db: manifest unknown", "ImageNotFound"},
		"no-host":   {prefix + "failed to do request: dial tcp: lookup registry.example: no such host", "RegistryUnreachable"},
		"ca":        {"pinging container registry registry.example: x509: certificate signed by unknown authority", "RegistryUnreachable"},
		"throttled": {prefix + "429 Too Many Requests - toomanyrequests: \x1b[2J", "PullFailed"},
	}
	for name, answer := range answers {
		n.pod(name, "app: ledger", "{imagePullSecrets: [{name: redhat}], "+anyContainer+"}", waiting("ErrImagePull", answer.said))
	}
	diagnosis := n.doctor()
	for name, answer := range answers {
		n.Expect(diagnosis.Out).To(MatchRegexp(`(?m)^  error: Pod %s: the image registry.example/db cannot be pulled: .*\[%s\]$`, name, answer.reason))
	}
}

func faultyLogins(n namespace) {
	n.ledger()
	const rejected = "failed to authorize: 401 Unauthorized"
	for name, c := range map[string]struct{ config, others, said string }{
		"echoed":  {`{"auths": {"registry.example": {"auth": "cm9ib3Q6aHVudGVyMgo="}}}`, "{name: absent}", rejected},
		"desktop": {`{"auths": {"registry.example": {}, "other.example": {"auth": "cm9ib3Q6aHVudGVyMg=="}}, "credsStore": "desktop"}`, "", rejected},
		"sound":   {`{"auths": {"registry.example": {"auth": "cm9ib3Q6aHVudGVyMg=="}, "other.example": {"auth": "cm9ib3Q6aHVudGVyMgo="}}}`, "", rejected},
		"plain":   {`{"auths": {"other.example": {"auth": "robot:hunter2"}}}`, "{name: sound}", "illegal base64 data at input byte 5"},
	} {
		n.Apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: %q}}", name, c.config))
		n.pod(name, "app: ledger", fmt.Sprintf("{%s, imagePullSecrets: [{name: %s}, %s]}", anyContainer, name, c.others), waiting("ErrImagePull", c.said))
	}
	n.Expect(n.doctor()).To(And(omits("/absent"), omits("password for other.example"), says(1,
		"/echoed: the password for registry.example begins or ends with white space",
		"/desktop: it has no user name and password for registry.example: credsStore leaves the login",
		"/plain: the auth field for other.example is plain text")))
}

func unplacedPods(n namespace) {
	n.ledger()
	unplaced := func(name, claimReason, claimMessage, message string) {
		claim := n.Apply("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-" + name + "}, " +
			"spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}")
		n.warn(claim, claimReason, claimMessage)
		n.pod(name, "app: ledger", "{volumes: [{name: data, persistentVolumeClaim: {claimName: data-"+name+"}}], "+anyContainer+"}",
			fmt.Sprintf("{phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: %q}]}", message))
	}
	unplaced("unbound", "ProvisioningFailed", `storageclass.storage.k8s.io "fast" not found`, "0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims.")
	unplaced("large", "WaitForFirstConsumer", "waiting for first consumer to be created before binding", "0/3 nodes are available: 3 Insufficient memory.")
	n.Expect(n.doctor()).To(And(omits("data-large"), omits("Pod unbound: no node"), says(1,
		`Pod unbound: the PersistentVolumeClaim data-unbound is not bound: storageclass.storage.k8s.io "fast" not found; check that the StorageClass fast exists`,
		"Pod large: no node can take it: 0/3 nodes are available: 3 Insufficient memory;")))
}

func stuckPods(n namespace) {
	n.ledger()
	const spec = "{" + anyContainer + "}"
	n.warn(n.pod("no-secret", "app: ledger", spec, waiting("ContainerCreating", "")), "FailedMount", notMounted("ledger-tls"))
	n.warn(n.pod("no-config", "app: ledger", spec, waiting("ContainerCreating", "")), "FailedMount", `MountVolume.SetUp failed for volume "conf" : configmap "conf" not found`)
	n.warn(n.pod("recovered", "app: ledger", spec, "{phase: Running}"), "FailedMount", notMounted("long-ago"))
	n.pod("no-key", "app: ledger", spec, waiting("CreateContainerConfigError", "couldn't find key user in Secret ledger-admin"))
	n.pod("crashing", "app: ledger", spec, strings.Replace(waiting("CrashLoopBackOff", ""), "state:", "lastState: {terminated: {reason: OOMKilled, exitCode: 137, message: hunter2}}, state:", 1))
	n.Expect(n.doctor()).To(And(omits("recovered"), says(1,
		"Pod no-secret: FailedMount on Secret "+n.Name+"/ledger-tls, which does not exist",
		`Pod no-config: a volume cannot be mounted: MountVolume.SetUp failed for volume "conf"`,
		"Pod no-key: container db cannot be created: couldn't find key user",
		"Pod crashing: container db keeps ending (OOMKilled, exit code 137)")))
}

// The real StatefulSet controller meets the real Pod Security admission.
func refusedPods(n namespace) {
	Requires(n.T, n.HasControllerManager, "kube-controller-manager")
	n.AddLabel("pod-security.kubernetes.io/enforce", "restricted")
	probe := n.Parse("{apiVersion: v1, kind: Pod, metadata: {name: probe}, spec: {" + anyContainer + "}}")[0]
	n.Eventually(n.DryRun).WithArguments(probe).Should(MatchError(ContainSubstring("PodSecurity")))
	n.Apply(shared("ledger"), SecretManifest("ledger-admin", "password: hunter2Xq81LmPz7"))
	n.Eventually(n.doctor).Should(And(says(1, "StatefulSet ledger cannot create its pods", "violates PodSecurity"), omits("NotExamined")))
}
