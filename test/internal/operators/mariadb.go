package operators

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/test/internal/cluster"
)

const (
	mariadbAccount = "mariadb-operator"
	// mariadbWatchLabel is on the Secrets of others whose changes the operator hears of.
	mariadbWatchLabel = "k8s.mariadb.com/watch"
)

var mariadbServer = schema.GroupVersionKind{Group: "k8s.mariadb.com", Version: "v1alpha1", Kind: "MariaDB"}

// MariaDB is mariadb-operator. Its stand-in follows 26.6: it writes its defaults into the spec, makes up
// passwords with neither an owner nor a label, issues the certificates that the spec does not name, and
// stops at the first error. On a node it sets the passwords of root and of the first user in the server.
var MariaDB = &Operator{
	Kind: mariadbServer, Account: mariadbAccount, variable: "MARIADB", crds: "mariadb-crd.yaml",
	bootstrapped: trueConditions("Ready"), userAgent: mariadbAccount,
	standIn: func(s *standIn) error {
		return builder.ControllerManagedBy(s.manager).For(object(mariadbServer, "", "")).
			Owns(&appsv1.StatefulSet{}).Owns(&corev1.Secret{}, builder.OnlyMetadata).
			WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(s.mariadbsThatWatch)).
			Complete(reconciler(s, mariadbServer, s.mariadb))
	},
	binary: mariadbBinary,
}

// mariadbBinary names images that are never pulled. The token is for the agents of a cluster, which do not run.
func mariadbBinary(_ context.Context, _ *cluster.Cluster, cmd *command) error {
	token := filepath.Join(cmd.dir, "token")
	cmd.arguments = []string{"--metrics-addr=0", "--health-addr=0", "--kube-api-qps=100"}
	cmd.environs = []string{
		"MARIADB_OPERATOR_NAME=" + cmd.account, "MARIADB_OPERATOR_NAMESPACE=" + cmd.account, "MARIADB_OPERATOR_SA_PATH=" + token,
		"MARIADB_GALERA_LIB_PATH=/usr/lib/galera/libgalera_smm.so", "MARIADB_DEFAULT_VERSION=10.11",
	}
	for _, image := range []string{
		"MARIADB_OPERATOR_IMAGE", "RELATED_IMAGE_MARIADB", "RELATED_IMAGE_MARIADB_NAME", "RELATED_IMAGE_MAXSCALE",
		"RELATED_IMAGE_EXPORTER", "RELATED_IMAGE_EXPORTER_MAXSCALE",
	} {
		cmd.environs = append(cmd.environs, image+"=registry.invalid/absent:10.11")
	}
	return os.WriteFile(token, []byte("none"), 0o600)
}

func (s *standIn) mariadbsThatWatch(ctx context.Context, secret client.Object) (requests []reconcile.Request) {
	databases := &metav1.PartialObjectMetadataList{}
	databases.SetGroupVersionKind(mariadbServer)
	if _, isWatched := secret.GetLabels()[mariadbWatchLabel]; isWatched && s.List(ctx, databases, client.InNamespace(secret.GetNamespace())) == nil {
		for _, db := range databases.Items {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&db)})
		}
	}
	return requests
}

// passwordRef names a password. The operator makes up its Secret only if Generate is set.
type passwordRef struct {
	Name     string `json:"name"`
	Key      string `json:"key"`
	Generate bool   `json:"generate"`
}

type mariadbTLS struct {
	Enabled, Required                                                              bool
	ServerCASecretRef, ServerCertSecretRef, ClientCASecretRef, ClientCertSecretRef struct{ Name string }
}

type mariadbSpec struct {
	Image, Username, Database                      string
	Replicas                                       int32
	RootPasswordSecretKeyRef, PasswordSecretKeyRef *passwordRef
	TLS                                            *mariadbTLS
	PodMetadata                                    struct{ Annotations map[string]string }
	Replication                                    struct {
		Enabled bool
		Replica struct{ ReplPasswordSecretKeyRef *passwordRef }
	}
}

type mariadbDatabase struct{ resource[mariadbSpec] }

// mariadb reports only how a pass has ended. The real operator also reports how it began, and so wakes
// itself again and again for as long as it fails.
func (s *standIn) mariadb(ctx context.Context, r resource[mariadbSpec]) (reconcile.Result, error) {
	db := mariadbDatabase{r}
	if err := s.writeMariaDBDefaults(ctx, &db); err != nil {
		return reconcile.Result{}, err
	}
	marks, err := s.mariadbSecrets(ctx, db)
	if err != nil {
		return reconcile.Result{}, errors.Join(err, s.setCondition(ctx, db.Unstructured,
			metav1.Condition{Type: "Ready", Status: metav1.ConditionFalse, Reason: "Failed", Message: "Error reconciling Secret: " + err.Error()}))
	}
	sts, err := s.mariadbStatefulSet(ctx, db, marks)
	if err != nil || !s.hasNode {
		return reconcile.Result{}, err
	}
	ready := readiness("Ready", sts)
	if err := s.setCondition(ctx, db.Unstructured, ready); err != nil || ready.Status != metav1.ConditionTrue || db.spec.Image == "" {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, s.applyMariaDBPasswords(ctx, db)
}

func (s *standIn) writeMariaDBDefaults(ctx context.Context, db *mariadbDatabase) error {
	generated := func(suffix string) passwordRef { return passwordRef{db.GetName() + suffix, "password", true} }
	spec, defaults := db.spec, fields{}
	if spec.RootPasswordSecretKeyRef == nil {
		defaults["rootPasswordSecretKeyRef"] = generated("-root")
	}
	if spec.Username != "" && spec.PasswordSecretKeyRef == nil {
		defaults["passwordSecretKeyRef"] = generated("-password")
	}
	if spec.Replication.Enabled && spec.Replication.Replica.ReplPasswordSecretKeyRef == nil {
		defaults["replication"] = fields{"replica": fields{"replPasswordSecretKeyRef": generated("-repl-password")}}
	}
	if spec.TLS == nil {
		defaults["tls"] = fields{"enabled": true}
	}
	patch, err := json.Marshal(fields{"spec": defaults})
	if err != nil || len(defaults) == 0 {
		return err
	}
	if err := s.Patch(ctx, db.Unstructured, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return err
	}
	return convert(db.Object["spec"], &db.spec)
}
