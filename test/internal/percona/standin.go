package percona

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/internal/testpki"
)

// standIn does what operator 1.14 does with Secrets and StatefulSets, in the same order: it makes up
// every Secret that it does not find, and stops at the first error. It watches only its resource.
type standIn struct{ client.Client }

func startStandIn(ctx context.Context, kubeconfig string) (func(), error) {
	cluster, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	cluster.UserAgent, cluster.QPS = Account, -1
	mgr, err := manager.New(cluster, manager.Options{
		Metrics:    metrics.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	if err != nil {
		return nil, err
	}
	uncached, err := client.New(cluster, client.Options{})
	if err != nil {
		return nil, err
	}
	if err := builder.ControllerManagedBy(mgr).For(Database("", "")).Complete(standIn{uncached}); err != nil {
		return nil, err
	}
	var running sync.WaitGroup
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	running.Go(func() {
		if err := mgr.Start(ctx); err != nil && ctx.Err() == nil {
			panic(err)
		}
	})
	return func() { cancel(); running.Wait() }, nil
}

func (o standIn) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	db := Database(request.Namespace, request.Name)
	if err := o.Get(ctx, request.NamespacedName, db); err != nil || db.GetDeletionTimestamp() != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	status := map[string]string{"state": "initializing"}
	ready, err := o.build(ctx, db)
	if err != nil {
		status = map[string]string{"state": "error", "message": "Error: " + err.Error()}
	} else if ready {
		status["state"] = "ready"
	}
	// A test without a node plays the part of the pods, and sets the state to ready.
	before, _, _ := unstructured.NestedStringMap(db.Object, "status")
	if !maps.Equal(before, status) && (err != nil || before["state"] != "ready") {
		err = errors.Join(err, unstructured.SetNestedStringMap(db.Object, status, "status"), o.Status().Update(ctx, db))
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: time.Second}, nil
}

func (o standIn) build(ctx context.Context, db *unstructured.Unstructured) (ready bool, err error) {
	name := db.GetName()
	named, _, _ := unstructured.NestedStringMap(db.Object, "spec", "secrets")
	owner := []metav1.OwnerReference{*metav1.NewControllerRef(db, db.GroupVersionKind())}

	users, err := o.ensure(ctx, db, cmp.Or(named["users"], "percona-server-mongodb-users"), nil, Users())
	if err != nil {
		return false, err
	}
	if err := o.complete(ctx, users); err != nil {
		return false, err
	}
	ca := testpki.Root("Root CA")
	certificate := ca.Leaf(name, testpki.Organization("PSMDB")).Data(ca)
	var mounted []*corev1.Secret
	for _, secret := range []struct {
		name   string
		owners []metav1.OwnerReference
		data   map[string][]byte
	}{
		{"internal-" + name + "-users", nil, users.Data},
		{cmp.Or(named["ssl"], name+"-ssl"), owner, certificate},
		{cmp.Or(named["sslInternal"], name+"-ssl-internal"), owner, certificate},
		{name + "-mongodb-keyfile", owner, map[string][]byte{"mongodb-key": []byte(rand.Text())}},
		{cmp.Or(named["encryptionKey"], name+"-mongodb-encryption-key"), nil, EncryptionKey()},
	} {
		found, err := o.ensure(ctx, db, secret.name, secret.owners, secret.data)
		if err != nil {
			return false, err
		}
		if _, isTLS := secret.data["tls.crt"]; isTLS {
			mounted = append(mounted, found)
		}
	}
	if ready, err = o.ensureStatefulSets(ctx, db, owner, mounted[0], mounted[1]); err != nil {
		return false, err
	}
	return ready, o.customUsers(ctx, db)
}

// customUsers follows later operators. Once the database is ready, they make up a password for each
// user that names no Secret, all in one Secret with no owner and no labels.
func (o standIn) customUsers(ctx context.Context, db *unstructured.Unstructured) error {
	if state, _, _ := unstructured.NestedString(db.Object, "status", "state"); state != "ready" {
		return nil
	}
	users, _, _ := unstructured.NestedSlice(db.Object, "spec", "users")
	for _, user := range users {
		fields, _ := user.(map[string]any)
		name, _ := fields["name"].(string)
		if fields["passwordSecretRef"] != nil {
			continue
		}
		password := []byte(rand.Text())
		secret, err := o.ensure(ctx, db, db.GetName()+"-custom-user-secret", nil, map[string][]byte{name: password})
		if err == nil && secret.Data[name] == nil {
			secret.StringData = map[string]string{name: string(password)}
			err = o.Update(ctx, secret)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o standIn) ensure(ctx context.Context, db client.Object, name string, owners []metav1.OwnerReference, data map[string][]byte) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	if err := o.Get(ctx, client.ObjectKey{Namespace: db.GetNamespace(), Name: name}, secret); !apierrors.IsNotFound(err) {
		return secret, err
	}
	secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: db.GetNamespace(), Name: name, OwnerReferences: owners}, Data: data}
	return secret, o.Create(ctx, secret)
}

func (o standIn) complete(ctx context.Context, users *corev1.Secret) error {
	whole := Users()
	maps.Copy(whole, users.Data)
	if len(whole) == len(users.Data) {
		return nil
	}
	users.Data = whole
	return o.Update(ctx, users)
}
