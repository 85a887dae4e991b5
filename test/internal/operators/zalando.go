package operators

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/certlatch/certlatch/test/internal/cluster"
)

var zalandoKind = schema.GroupVersionKind{Group: "acid.zalan.do", Version: "v1", Kind: "postgresql"}

const zalandoStatusField = "PostgresClusterStatus"

// Zalando is that company's Postgres operator. Its stand-in follows 2.0.1 with the default settings. It handles
// each event once and retries nothing, and its resync of every 30 minutes comes after any test has ended.
var Zalando = &Operator{
	Kind: zalandoKind, Account: "postgres-operator", variable: "ZALANDO", crds: "zalando-crd.yaml",
	bootstrapped: func() fields { return fields{zalandoStatusField: "Running"} }, userAgent: "postgres-operator",
	standIn: func(s *standIn) error {
		return s.manager.Add(manager.RunnableFunc((&zalando{standIn: s, memory: map[types.UID]*spiloMemory{}}).watch))
	},
	// No pod runs, so the operator is to give up on them soon, and to log in to none.
	binary: func(ctx context.Context, c *cluster.Cluster, cmd *command) error {
		cmd.arguments = []string{"-outofcluster", "-kubeconfig=" + cmd.kubeconfig, "-nodatabaseaccess", "-noteamsapi", "-kubeqps=200", "-kubeburst=400"}
		cmd.environs = []string{"CONFIG_MAP_NAME=settings", "WATCHED_NAMESPACE=*"}
		return c.Client.Create(ctx, &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: cmd.account, Name: "settings"},
			Data: map[string]string{
				"enable_crd_registration": "false", "workers": "64", "debug_logging": "false",
				"resource_check_interval": "500ms", "resource_check_timeout": "2s",
			},
		})
	},
	// Only a resync looks at the Secrets again. A spec that was unreadable and is mended brings one on.
	poke: func(ctx context.Context, c client.Client, db *unstructured.Unstructured) error {
		mend := fmt.Appendf(nil, `{"metadata":{"annotations":{"example.com/poke":"%d"}},"spec":{"patroni":{"ttl":null}}}`, time.Now().UnixNano())
		return errors.Join(
			c.Patch(ctx, db, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"patroni":{"ttl":-2}}}`))),
			c.Patch(ctx, db, client.RawPatch(types.MergePatchType, mend)))
	},
}

type spiloSpec struct {
	TeamID                                                  string
	NumberOfInstances                                       int32
	Users                                                   map[string][]string
	UsersWithSecretRotation, UsersWithInPlaceSecretRotation []string
	PreparedDatabases                                       map[string]struct {
		DefaultUsers bool
		Schemas      map[string]struct {
			DefaultRoles *bool
			DefaultUsers bool
		}
	}
	EnableConnectionPooler *bool
	ConnectionPooler       *struct{}
	Streams                []struct{}
	TLS                    struct{ SecretName string }
	// The CRD allows negative numbers here, and the operator cannot read a resource that has one.
	Patroni struct {
		TTL                  uint32
		LoopWait             uint32 `json:"loop_wait"`
		RetryTimeout         uint32 `json:"retry_timeout"`
		SynchronousNodeCount uint32 `json:"synchronous_node_count"`
	}
}

func (s spiloSpec) hasPooler() bool {
	return (s.EnableConnectionPooler == nil && s.ConnectionPooler != nil) || (s.EnableConnectionPooler != nil && *s.EnableConnectionPooler)
}

type spilo = resource[spiloSpec]

func readSpilo(object any) (db spilo, readable bool) {
	db.Unstructured = object.(*unstructured.Unstructured).DeepCopy()
	readable = convert(db.Object["spec"], &db.spec) == nil
	return db, readable
}

// decodedSpec is what the operator compares. A number that it cannot read counts as absent.
func decodedSpec(db spilo) fields {
	spec, _, _ := unstructured.NestedMap(db.Object, "spec")
	spec["patroni"] = db.spec.Patroni
	return spec
}

// spiloMemory is what the operator keeps of a database between two events.
type spiloMemory struct {
	// secrets has the annotations of each Secret that it has created or read.
	secrets map[string]map[string]string
	// isUp is set once Bootstrap has played the part of the pods, for which the real operator waits.
	isUp bool
}

type zalando struct {
	*standIn
	memory map[types.UID]*spiloMemory
}

func (z *zalando) watch(ctx context.Context) error {
	informer, err := z.manager.GetCache().GetInformer(ctx, object(zalandoKind, "", ""))
	if err != nil {
		return err
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: func(added any) {
			db, readable := readSpilo(added)
			z.memory[db.GetUID()] = &spiloMemory{secrets: map[string]map[string]string{}}
			z.report(ctx, db, readable && z.syncService(ctx, db) == nil && z.sync(ctx, db) == nil, "CreateFailed")
		},
		UpdateFunc: func(before, after any) { z.changed(ctx, before, after) },
		DeleteFunc: func(deleted any) {
			if _, known := deleted.(*unstructured.Unstructured); known {
				db, _ := readSpilo(deleted)
				z.delete(ctx, db)
			}
		},
	})
	return err
}

func (z *zalando) changed(ctx context.Context, before, after any) {
	old, wasReadable := readSpilo(before)
	db, readable := readSpilo(after)
	if status, _, _ := unstructured.NestedString(db.Object, "status", zalandoStatusField); status == "Running" {
		z.memory[db.GetUID()].isUp = true
	}
	switch {
	case reflect.DeepEqual(decodedSpec(old), decodedSpec(db)) && maps.Equal(old.GetAnnotations(), db.GetAnnotations()):
	case !readable:
		z.report(ctx, db, false, "UpdateFailed")
	case !wasReadable:
		z.report(ctx, db, z.sync(ctx, db) == nil, "SyncFailed")
	default:
		z.report(ctx, db, z.update(ctx, old, db) == nil, "UpdateFailed")
	}
}

// report drops its own error, as the operator does.
func (z *zalando) report(ctx context.Context, db spilo, succeeded bool, failure string) {
	switch {
	case !succeeded:
		_ = setStatus(ctx, z, db.Unstructured, fields{zalandoStatusField: failure})
	case z.memory[db.GetUID()].isUp:
		_ = setStatus(ctx, z, db.Unstructured, fields{zalandoStatusField: "Running"})
	}
}

// spiloChild has no owner reference.
func spiloChild(db spilo, name string) metav1.ObjectMeta {
	meta := db.sibling(name)
	meta.Labels = map[string]string{"application": "spilo", "cluster-name": db.GetName(), "team": db.spec.TeamID}
	return meta
}

// sync stands for the first pass and for a resync. Only those go on to create the roles and the databases.
func (z *zalando) sync(ctx context.Context, db spilo) error {
	if err := z.syncSecrets(ctx, db); err != nil {
		return err
	}
	return z.syncWorkloads(ctx, db)
}

// update looks at the Secrets only for some changes, and goes on after a failure.
func (z *zalando) update(ctx context.Context, old, db spilo) (err error) {
	was, is := old.spec, db.spec
	affectsUsers := !reflect.DeepEqual(
		[]any{was.Users, was.PreparedDatabases, was.UsersWithSecretRotation, was.UsersWithInPlaceSecretRotation},
		[]any{is.Users, is.PreparedDatabases, is.UsersWithSecretRotation, is.UsersWithInPlaceSecretRotation}) ||
		(!was.hasPooler() && is.hasPooler()) || (len(was.Streams) == 0 && len(is.Streams) > 0)
	// It compares the annotations of any one Secret with those that it would give it, which are none.
	for _, annotations := range z.memory[db.GetUID()].secrets {
		affectsUsers = affectsUsers || len(annotations) > 0
		break
	}
	if affectsUsers {
		err = z.syncSecrets(ctx, db)
	}
	if was.hasPooler() && !is.hasPooler() {
		err = errors.Join(err, client.IgnoreNotFound(z.Delete(ctx, &corev1.Secret{ObjectMeta: db.sibling(spiloSecret(db, "pooler"))})))
	}
	return errors.Join(err, z.syncWorkloads(ctx, db))
}

// syncService comes before the Secrets only in the first pass.
func (z *zalando) syncService(ctx context.Context, db spilo) error {
	return ensure(ctx, z, &corev1.Service{ObjectMeta: spiloChild(db, db.GetName()), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 5432}}}})
}

func (z *zalando) syncWorkloads(ctx context.Context, db spilo) error {
	if err := z.syncService(ctx, db); err != nil {
		return err
	}
	var volumes []corev1.Volume
	if name := db.spec.TLS.SecretName; name != "" {
		volumes = append(volumes, SecretVolume("tls", name))
	}
	return ensureStatefulSet(ctx, z, spiloChild(db, db.GetName()), db.spec.NumberOfInstances, nil, volumes)
}

// delete takes along every Secret that the operator has read, whoever made it, and the volumes.
func (z *zalando) delete(ctx context.Context, db spilo) {
	_ = z.Delete(ctx, StatefulSet(db.sibling(db.GetName()), nil))
	_ = z.DeleteAllOf(ctx, &corev1.PersistentVolumeClaim{}, client.InNamespace(db.GetNamespace()),
		client.MatchingLabels{"application": "spilo", "cluster-name": db.GetName()})
	for name := range z.memory[db.GetUID()].secrets {
		_ = z.Delete(ctx, &corev1.Secret{ObjectMeta: db.sibling(name)})
	}
	delete(z.memory, db.GetUID())
}
