package operators

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/node"
)

const perconaAccount = "percona-server-mongodb-operator"

var perconaServer = schema.GroupVersionKind{Group: "psmdb.percona.com", Version: "v1", Kind: "PerconaServerMongoDB"}

// Percona is the Percona Operator for MongoDB. Its stand-in does what 1.14 does with Secrets and
// StatefulSets, in the same order: it makes up every Secret that it does not find, and stops at the
// first error. It watches only its resource.
var Percona = &Operator{
	Kind: perconaServer, Account: perconaAccount, variable: "PERCONA", crds: "percona-crd.yaml",
	bootstrapped: func() fields { return perconaStatus("ready", "") }, userAgent: perconaAccount,
	standIn: func(s *standIn) error {
		return builder.ControllerManagedBy(s.manager).For(object(perconaServer, "", "")).
			WithOptions(controller.Options{MaxConcurrentReconciles: 1}).Complete(reconciler(s, perconaServer, s.perconaServer))
	},
	binary: perconaBinary,
}

// perconaBinary makes the Pod that the operator looks for under its host's name. Its databases copy
// their entry point and their probes from that Pod's image.
func perconaBinary(ctx context.Context, c *cluster.Cluster, cmd *command) error {
	cmd.arguments = []string{"--leader-elect=false", "--metrics-bind-address=0", "--health-probe-bind-address=0"}
	cmd.environs = []string{"HOSTNAME=" + cmd.account, "DISABLE_TELEMETRY=true"}
	image := "registry.invalid/percona-operator:" + cmp.Or(cmd.version, "latest")
	_, err := c.Kubectl(ctx, "", "apply", "--filename", cluster.Path("test", "internal", "operators", "percona-real.yaml"))
	if c.HasNode {
		must.Get(c.Kubectl(ctx, "", "delete", "validatingadmissionpolicybinding", "no-percona-pods"))
		node.Push(image, node.Shell().WithBash().Install("install").Copy(os.Getenv("PERCONA_FILES"), "/").As("2").Running("sleep", "inf"))(ctx, c)
	}
	return errors.Join(err,
		ensure(ctx, c.Client, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: cmd.account, Name: cmd.account},
			Spec:       corev1.PodSpec{ServiceAccountName: cmd.account, Containers: []corev1.Container{{Name: cmd.account, Image: image}}},
		}))
}

type perconaSpec struct {
	Image   string
	Secrets struct{ Users, SSL, SSLInternal, EncryptionKey string }
	Mongod  struct {
		Security struct{ EncryptionKeySecret string }
	}
	Unmanaged, AllowUnsafeConfigurations bool
	Users                                []struct {
		Name              string
		PasswordSecretRef *struct{}
	}
	Replsets []component
	Sharding struct {
		Enabled                  bool
		ConfigsvrReplSet, Mongos component
	}
}

type percona = resource[perconaSpec]

// perconaStatus has the counts that the real CRD requires, although nothing is counted.
func perconaStatus(state, message string) fields {
	status := fields{"state": state, "ready": int64(0), "size": int64(0)}
	if message != "" {
		status["message"] = message
	}
	return status
}

func (s *standIn) perconaServer(ctx context.Context, db percona) (reconcile.Result, error) {
	state, message := "initializing", ""
	ready, err := s.buildPercona(ctx, db)
	if err != nil {
		state, message = "error", "Error: "+err.Error()
	} else if ready {
		state = "ready"
	}
	// A test without a node plays the part of the pods, and sets the state to ready.
	before, _, _ := unstructured.NestedMap(db.Object, "status")
	if status := perconaStatus(state, message); !maps.Equal(before, status) && (err != nil || !isUp(db)) {
		db.Object["status"] = status
		err = errors.Join(err, s.Status().Update(ctx, db.Unstructured))
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: time.Second}, nil
}

func (s *standIn) buildPercona(ctx context.Context, db percona) (bool, error) {
	name, named := db.GetName(), db.spec.Secrets
	users := &corev1.Secret{ObjectMeta: db.sibling(cmp.Or(named.Users, "percona-server-mongodb-users")), Data: PerconaUsers()}
	if db.spec.Unmanaged && s.Get(ctx, client.ObjectKeyFromObject(users), &corev1.Secret{}) != nil {
		return false, fmt.Errorf("users secret '%s' is required for unmanaged clusters", users.Name)
	}
	if err := s.ensureUsers(ctx, users); err != nil {
		return false, err
	}
	ca := testpki.Root("Root CA")
	certificate := ca.Leaf(name, testpki.Organization("PSMDB")).Data(ca)
	ssl := &corev1.Secret{ObjectMeta: db.child(cmp.Or(named.SSL, name+"-ssl"), nil), Data: certificate}
	internal := &corev1.Secret{ObjectMeta: db.child(cmp.Or(named.SSLInternal, name+"-ssl-internal"), nil), Data: maps.Clone(certificate)}
	applied := &corev1.Secret{ObjectMeta: db.sibling("internal-" + name + "-users"), Data: users.Data}
	for _, secret := range []*corev1.Secret{
		applied,
		ssl,
		internal,
		madeUp(db.child(name+"-mongodb-keyfile", nil), "mongodb-key"),
		{ObjectMeta: db.sibling(cmp.Or(named.EncryptionKey, db.spec.Mongod.Security.EncryptionKeySecret, name+"-mongodb-encryption-key")), Data: PerconaEncryptionKey()},
	} {
		if db.spec.AllowUnsafeConfigurations && (secret == ssl || secret == internal) {
			continue
		}
		if err := ensure(ctx, s, secret); err != nil {
			return false, err
		}
	}
	d, ready := newDeployment(db, ssl, internal), len(db.spec.components()) > 0
	for _, c := range db.spec.components() {
		// The routers come, and change, only while the replica sets are ready.
		if c.Name == routers && !ready {
			break
		}
		up, err := s.perconaWorkload(ctx, db, c, ssl, internal)
		if err != nil {
			return false, err
		}
		if up && s.runsMongoDB(db) && !isUp(db) {
			up = d.form(ctx, c, applied.Data) == nil
		}
		ready = ready && up
	}
	if ready && s.runsMongoDB(db) {
		if err := s.applyUsers(ctx, d, users, applied); err != nil {
			return false, err
		}
	}
	return ready, s.customUsers(ctx, db)
}

func isUp(db percona) bool {
	state, _, _ := unstructured.NestedString(db.Object, "status", "state")
	return state == "ready"
}

// ensureUsers also adds the users that an existing Secret does not have.
func (s *standIn) ensureUsers(ctx context.Context, users *corev1.Secret) error {
	if err := ensure(ctx, s, users); err != nil {
		return err
	}
	whole := PerconaUsers()
	maps.Copy(whole, users.Data)
	if len(whole) == len(users.Data) {
		return nil
	}
	users.Data = whole
	return s.Update(ctx, users)
}

// customUsers follows later operators. Once the database is ready, they make up a password for each
// user that names no Secret, all in one Secret with no owner and no labels.
func (s *standIn) customUsers(ctx context.Context, db percona) error {
	if !isUp(db) {
		return nil
	}
	for _, user := range db.spec.Users {
		if user.PasswordSecretRef != nil {
			continue
		}
		secret := madeUp(db.sibling(db.GetName()+"-custom-user-secret"), user.Name)
		err := ensure(ctx, s, secret)
		if err == nil && secret.Data[user.Name] == nil {
			secret.StringData = map[string]string{user.Name: rand.Text()}
			err = s.Update(ctx, secret)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
