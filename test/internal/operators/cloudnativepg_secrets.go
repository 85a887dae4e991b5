package operators

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/internal/testpki"
)

var (
	pooler = postgresCluster.GroupVersion().WithKind("Pooler")
	// poolerSecretsField is where a Cluster's status lists the certificates that Poolers want.
	poolerSecretsField = []string{"status", "poolerIntegrations", "pgBouncerIntegration", "secrets"}
)

func (s *standIn) ensureLogin(ctx context.Context, db postgres, suffix, user, database string) error {
	secret := madeUpLogin(db.child(db.GetName()+suffix, postgresLabels(db)), user)
	secret.Type, secret.Labels["cnpg.io/reload"] = corev1.SecretTypeBasicAuth, "true"
	password, host := string(secret.Data["password"]), db.GetName()+"-rw"
	keys := map[string]string{
		"user": user, "dbname": database, "host": host, "port": "5432",
		"pgpass": strings.Join([]string{host, "5432", database, user, password}, ":") + "\n",
	}
	for prefix, domain := range map[string]string{"": "", "fqdn-": ".svc.cluster.local"} {
		address := url.URL{Scheme: "postgresql", Host: host + "." + db.GetNamespace() + domain + ":5432", Path: database}
		keys[prefix+"jdbc-uri"] = "jdbc:" + address.String() + "?" + url.Values{"user": {user}, "password": {password}}.Encode()
		address.User = url.UserPassword(user, password)
		keys[prefix+"uri"] = address.String()
	}
	secret.StringData = keys
	return ensure(ctx, s, secret)
}

// superuserSecret makes one up while access is on, and deletes the Cluster's own while it is off.
func (s *standIn) superuserSecret(ctx context.Context, db postgres) error {
	named := db.spec.SuperuserSecret.Name
	switch {
	case db.spec.EnableSuperuserAccess && named == "":
		return s.ensureLogin(ctx, db, "-superuser", "postgres", "*")
	case db.spec.EnableSuperuserAccess:
		return nil
	}
	secret, err := getSecret(ctx, s, db.GetNamespace(), cmp.Or(named, db.GetName()+"-superuser"))
	if err != nil || !metav1.IsControlledBy(secret, db) {
		return client.IgnoreNotFound(err)
	}
	return s.Delete(ctx, secret)
}

// appSecret leaves alone a password that is named: if that is missing, only the Job's pod waits. A
// replica gets none until it is promoted.
func (s *standIn) appSecret(ctx context.Context, db postgres) error {
	method := methodOf(db)
	if method.Secret.Name != "" || db.spec.Replica.Enabled {
		return nil
	}
	return s.ensureLogin(ctx, db, "-app", cmp.Or(method.Owner, method.Database, "app"), cmp.Or(method.Database, "app"))
}

func clusterOfPooler(_ context.Context, object client.Object) []reconcile.Request {
	name, _, _ := unstructured.NestedString(object.(*unstructured.Unstructured).Object, "spec", "cluster", "name")
	return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: name}}}
}

type poolerSpec struct{ Cluster corev1.LocalObjectReference }

// pooler notes the versions of the Secrets that its pods are to load. It runs no pods.
func (s *standIn) pooler(ctx context.Context, p resource[poolerSpec]) (reconcile.Result, error) {
	db := object(postgresCluster, p.GetNamespace(), p.spec.Cluster.Name)
	if err := s.Get(ctx, client.ObjectKeyFromObject(db), db); err != nil {
		return reconcile.Result{}, err
	}
	versions := fields{}
	for use, field := range map[string]string{"serverCA": "serverCASecret", "clientCA": "clientCASecret", "clientTLS": "serverTLSSecret"} {
		if name, _, _ := unstructured.NestedString(db.Object, "spec", "certificates", field); name != "" {
			secret, err := getSecret(ctx, s, p.GetNamespace(), name)
			if err != nil {
				return reconcile.Result{}, err
			}
			versions[use] = fields{"name": name, "version": secret.ResourceVersion}
		}
	}
	return reconcile.Result{}, setStatus(ctx, s, p.Unstructured, fields{"secrets": versions})
}

// listPoolers notes in the status that a certificate is wanted. The next pass signs it.
func (s *standIn) listPoolers(ctx context.Context, db postgres) error {
	poolers := &unstructured.UnstructuredList{}
	poolers.SetGroupVersionKind(pooler)
	if err := s.List(ctx, poolers, client.InNamespace(db.GetNamespace())); err != nil {
		return err
	}
	listed, _, _ := unstructured.NestedStringSlice(db.Object, poolerSecretsField...)
	isOurs := func(p unstructured.Unstructured) bool { return clusterOfPooler(ctx, &p)[0].Name == db.GetName() }
	if len(listed) > 0 || !slices.ContainsFunc(poolers.Items, isOurs) {
		return nil
	}
	return setStatus(ctx, s, db.Unstructured, fields{"poolerIntegrations": fields{"pgBouncerIntegration": fields{"secrets": []string{db.GetName() + "-pooler"}}}})
}

// poolerSecrets signs with a client CA that the Cluster names. The stand-in's own CA is not real.
func (s *standIn) poolerSecrets(ctx context.Context, db postgres) error {
	names, _, _ := unstructured.NestedStringSlice(db.Object, poolerSecretsField...)
	for _, name := range names {
		if _, err := getSecret(ctx, s, db.GetNamespace(), name); !apierrors.IsNotFound(err) {
			return err
		}
		secret := madeUp(db.child(name, nil), "tls.crt", "tls.key")
		if named := db.spec.Certificates.ClientCASecret; named != "" {
			ca, err := s.openCA(ctx, db.GetNamespace(), named)
			if err != nil {
				return fmt.Errorf("signing with %s: %w", named, err)
			}
			secret.Data = ca.Leaf("cnpg_pooler_pgbouncer").Data()
		}
		if err := s.Create(ctx, secret); err != nil {
			return err
		}
	}
	return nil
}

// openCA takes the first certificate of ca.crt, and a ca.key in SEC 1 that matches it.
func (s *standIn) openCA(ctx context.Context, namespace, name string) (*testpki.Pair, error) {
	secret, err := getSecret(ctx, s, namespace, name)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(secret.Data["ca.crt"], secret.Data["ca.key"])
	if err != nil {
		return nil, err
	}
	block, _ := pem.Decode(secret.Data["ca.key"])
	if block.Type != "EC PRIVATE KEY" {
		return nil, errors.New("ca.key is not an EC PRIVATE KEY")
	}
	key, err := x509.ParseECPrivateKey(block.Bytes)
	return &testpki.Pair{Certificate: pair.Leaf, Key: key}, err
}

func methodOf(db postgres) *postgresBootstrap {
	methods := db.spec.Bootstrap
	return cmp.Or(methods.Recovery, methods.BaseBackup, methods.InitDB, &postgresBootstrap{})
}
