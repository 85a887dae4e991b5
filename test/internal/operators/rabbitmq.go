package operators

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

var rabbitmqCluster = schema.GroupVersionKind{Group: "rabbitmq.com", Version: "v1beta1", Kind: "RabbitmqCluster"}

// RabbitMQ is RabbitMQ's cluster operator. Its stand-in follows 2.22: it checks the certificates, makes
// up the cookie and the default user, and takes over both Secrets whoever wrote them. It stops at the
// first error.
var RabbitMQ = &Operator{
	Kind: rabbitmqCluster, Account: "rabbitmq-cluster-operator", variable: "RABBITMQ", crds: "rabbitmq-crd.yaml",
	bootstrapped: trueConditions("AllReplicasReady", "ClusterAvailable"), userAgent: "manager",
	standIn: func(s *standIn) error {
		return builder.ControllerManagedBy(s.manager).For(object(rabbitmqCluster, "", "")).
			Owns(&appsv1.StatefulSet{}).Owns(&corev1.Secret{}, builder.OnlyMetadata).
			Complete(reconciler(s, rabbitmqCluster, s.rabbitmqCluster))
	},
	binary: rabbitmqBinary,
}

// rabbitmqBinary has the API server call the operator's webhook, which gives a cluster its image.
func rabbitmqBinary(ctx context.Context, c *cluster.Cluster, cmd *command) error {
	const certificates = "k8s-webhook-server/serving-certs/"
	cmd.arguments = []string{"--metrics-bind-address=0", "--health-probe-bind-address=0"}
	cmd.environs = []string{"OPERATOR_NAMESPACE=" + cmd.account, "TMPDIR=" + cmd.dir, "DEFAULT_RABBITMQ_IMAGE=" + DatabaseImage}
	root := testpki.Root("webhook")
	pair := root.Leaf("webhook", testpki.Names("localhost")).Data()
	rule := admissionv1.Rule{APIGroups: []string{rabbitmqCluster.Group}, APIVersions: []string{rabbitmqCluster.Version}, Resources: []string{"rabbitmqclusters"}}
	return errors.Join(
		cluster.WriteFiles(cmd.dir, map[string][]byte{certificates + "tls.crt": pair["tls.crt"], certificates + "tls.key": pair["tls.key"]}),
		c.Client.Create(ctx, &admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: cmd.account}, Webhooks: []admissionv1.MutatingWebhook{{
			Name: "defaults.rabbitmq.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
			Rules: []admissionv1.RuleWithOperations{{Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update}, Rule: rule}},
			ClientConfig: admissionv1.WebhookClientConfig{
				URL: new("https://localhost:9443/mutate-rabbitmq-com-v1beta1-rabbitmqcluster"), CABundle: testpki.PEM(root),
			},
		}}}))
}

type rabbitmqSpec struct {
	Image         string
	Replicas      int32
	TLS           struct{ SecretName, CASecretName string }
	SecretBackend struct {
		ExternalSecret struct{ Name string }
		Vault          struct{ DefaultUserPath string }
	}
	Rabbitmq struct {
		AdditionalPlugins []string
		AdditionalConfig  string
	}
	Override struct {
		StatefulSet struct {
			Spec struct{ Template corev1.PodTemplateSpec }
		}
	}
}

type rabbitmq struct{ resource[rabbitmqSpec] }

func (db rabbitmq) labels() map[string]string {
	return map[string]string{"app.kubernetes.io/name": db.GetName(), "app.kubernetes.io/component": "rabbitmq", rabbitmqPartLabel: "rabbitmq"}
}

func (db rabbitmq) cookieSecret() string { return db.GetName() + "-erlang-cookie" }

func (db rabbitmq) userSecret() string {
	return cmp.Or(db.spec.SecretBackend.ExternalSecret.Name, db.GetName()+"-default-user")
}

func (s *standIn) rabbitmqCluster(ctx context.Context, r resource[rabbitmqSpec]) (reconcile.Result, error) {
	db := rabbitmq{r}
	err := s.rabbitmqSecrets(ctx, db)
	if err != nil {
		return reconcile.Result{}, errors.Join(err, s.setCondition(ctx, db.Unstructured,
			metav1.Condition{Type: "ReconcileSuccess", Status: metav1.ConditionFalse, Reason: "Error", Message: err.Error()}))
	}
	sts, err := s.rabbitmqStatefulSet(ctx, db)
	if err == nil && s.hasNode {
		err = s.setCondition(ctx, db.Unstructured, readiness("AllReplicasReady", sts))
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, s.setCondition(ctx, db.Unstructured,
		metav1.Condition{Type: "ReconcileSuccess", Status: metav1.ConditionTrue, Reason: "Success"})
}

func (s *standIn) rabbitmqStatefulSet(ctx context.Context, db rabbitmq) (*appsv1.StatefulSet, error) {
	sources := []corev1.VolumeProjection{projection(db.cookieSecret(), ".erlang.cookie", ".erlang.cookie")}
	if db.spec.SecretBackend.Vault.DefaultUserPath == "" {
		sources = append(sources, projection(db.userSecret(), "default_user.conf", "default_user.conf"))
	}
	if tls := db.spec.TLS; tls.SecretName != "" {
		sources = append(sources, projection(tls.SecretName, "tls.crt", "tls.crt"), projection(tls.SecretName, "tls.key", "tls.key"))
		if tls.CASecretName != "" {
			sources = append(sources, projection(tls.CASecretName, "ca.crt", "ca.crt"))
		}
	}
	sts := &appsv1.StatefulSet{ObjectMeta: db.sibling(db.GetName() + "-server")}
	_, err := controllerutil.CreateOrUpdate(ctx, s, sts, func() (err error) {
		if sts.UID == "" {
			*sts = *StatefulSet(db.child(sts.Name, db.labels()), db.labels(), emptyProjection("rabbitmq-secrets"))
			if s.hasNode && db.spec.Image != "" {
				db.runServer(sts)
				err = ensure(ctx, s, serviceOf(db.child(db.GetName(), db.labels()), amqpsPort))
			}
		}
		sts.Spec.Replicas = new(max(db.spec.Replicas, 1))
		sts.Spec.Template.Spec.Volumes[0].Projected.Sources = sources
		// The operator never takes an annotation off the pods.
		for key, value := range db.spec.Override.StatefulSet.Spec.Template.Annotations {
			metav1.SetMetaDataAnnotation(&sts.Spec.Template.ObjectMeta, key, value)
		}
		return err
	})
	return sts, err
}

const amqpsPort = 5671

// runServer has the pods run one RabbitMQ each, with the operator's settings for TLS.
func (db rabbitmq) runServer(sts *appsv1.StatefulSet) {
	const script = `set -e
cd /etc/rabbitmq-secrets
cp .erlang.cookie "$HOME"
chmod 600 "$HOME/.erlang.cookie"
mkdir -p /tmp/conf.d
cp default_user.conf /tmp/conf.d/11-default_user.conf
echo "$CONFIG" > /tmp/conf.d/90-others.conf
RABBITMQ_CONFIG_FILES=/tmp/conf.d exec rabbitmq-server`
	config := fmt.Sprintln("listeners.ssl.default =", amqpsPort) +
		"ssl_options.certfile = /etc/rabbitmq-secrets/tls.crt\nssl_options.keyfile = /etc/rabbitmq-secrets/tls.key\n"
	if db.spec.TLS.CASecretName != "" {
		config += "ssl_options.cacertfile = /etc/rabbitmq-secrets/ca.crt\nssl_options.verify = verify_peer\n"
	}
	container := &sts.Spec.Template.Spec.Containers[0]
	container.Image, container.Command = db.spec.Image, []string{"sh", "-c", script}
	container.Env = []corev1.EnvVar{{Name: "CONFIG", Value: config + db.spec.Rabbitmq.AdditionalConfig}}
	container.ReadinessProbe.TCPSocket.Port.IntVal = amqpsPort
	addClaim(sts, "persistence", "/var/lib/rabbitmq")
}
