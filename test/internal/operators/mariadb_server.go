package operators

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/certlatch/certlatch/test/internal/mariadb"
)

func (s *standIn) mariadbStatefulSet(ctx context.Context, db mariadbDatabase, marks map[string]string) (*appsv1.StatefulSet, error) {
	var sources []corev1.VolumeProjection
	for _, side := range db.sides() {
		sources = append(sources, projection(side.certificate, "tls.crt", side.name+".crt"), projection(side.certificate, "tls.key", side.name+".key"))
	}
	if db.spec.TLS.Enabled {
		sources = append(sources, projection(db.bundle(), "ca.crt", "ca.crt"))
	}
	sts := &appsv1.StatefulSet{ObjectMeta: db.sibling(db.GetName())}
	_, err := controllerutil.CreateOrUpdate(ctx, s, sts, func() (err error) {
		if sts.UID == "" {
			selector := map[string]string{"app.kubernetes.io/name": "mariadb", "app.kubernetes.io/instance": db.GetName()}
			*sts = *StatefulSet(db.child(sts.Name, nil), selector, emptyProjection("pki"))
			if s.hasNode && db.spec.Image != "" {
				db.runServer(sts)
				err = ensure(ctx, s, serviceOf(db.child(db.GetName(), selector), mariadb.Port))
			}
		}
		sts.Spec.Replicas = new(max(db.spec.Replicas, 1))
		sts.Spec.Template.Spec.Volumes[0].Projected.Sources = sources
		sts.Spec.Template.Annotations = labels.Merge(db.spec.PodMetadata.Annotations, marks)
		return err
	})
	return sts, err
}

// runServer has the pods run one MariaDB each, with the operator's settings for TLS.
func (db mariadbDatabase) runServer(sts *appsv1.StatefulSet) {
	root, container := db.spec.RootPasswordSecretKeyRef, &sts.Spec.Template.Spec.Containers[0]
	container.Image = db.spec.Image
	container.Args = []string{
		"--ssl-cert=/etc/pki/server.crt", "--ssl-key=/etc/pki/server.key", "--ssl-ca=/etc/pki/ca.crt", "--tls-version=TLSv1.3",
		fmt.Sprint("--require-secure-transport=", db.spec.TLS.Required),
	}
	container.Env = []corev1.EnvVar{{Name: "MARIADB_ROOT_PASSWORD", ValueFrom: &corev1.EnvVarSource{
		SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: root.Name}, Key: root.Key},
	}}}
	container.ReadinessProbe.TCPSocket.Port.IntVal = mariadb.Port
	addClaim(sts, "storage", "/var/lib/mysql")
}

// applyMariaDBPasswords logs in with the root password of the receipt, which it changes only after the server.
func (s *standIn) applyMariaDBPasswords(ctx context.Context, db mariadbDatabase) error {
	var errs []error
	read := func(name string) *corev1.Secret {
		secret, err := getSecret(ctx, s, db.GetNamespace(), name)
		errs = append(errs, err)
		return secret
	}
	root, receipt := db.spec.RootPasswordSecretKeyRef, read(db.receipt())
	login := mariadb.Client{
		Host: db.GetName() + "." + db.GetNamespace() + ".svc.cluster.local", User: "root", Password: string(receipt.Data[root.Key]),
		CA: read(db.bundle()).Data["ca.crt"], TLS: read(db.sides()[1].certificate).Data,
	}
	var statements string
	if user := db.spec.PasswordSecretKeyRef; user != nil {
		statements = fmt.Sprintf(`CREATE DATABASE IF NOT EXISTS %s; GRANT ALL ON %[1]s.* TO '%s'@'%%' IDENTIFIED BY '%s'; `,
			db.spec.Database, db.spec.Username, read(user.Name).Data[user.Key])
	}
	password := read(root.Name).Data[root.Key]
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if _, err := login.Query(ctx, statements+fmt.Sprintf(`ALTER USER root@'%%' IDENTIFIED BY '%s'`, password)); err != nil {
		return err
	}
	if !bytes.Equal(password, receipt.Data[root.Key]) {
		receipt.Data[root.Key] = password
		return s.Update(ctx, receipt)
	}
	return setStatus(ctx, s, db.Unstructured, fields{"rootPasswordHash": fmt.Sprintf("%x", sha256.Sum256(password))})
}
