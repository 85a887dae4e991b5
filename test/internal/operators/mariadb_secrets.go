package operators

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/pem"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/certlatch/certlatch/internal/testpki"
)

// mariadbSide is the server's or the client's certificate, and the CA that verifies it.
type mariadbSide struct {
	name, ca, certificate     string
	namesCA, namesCertificate bool
}

func (db mariadbDatabase) sides() []mariadbSide {
	side := func(name, ca, certificate string) mariadbSide {
		return mariadbSide{name, cmp.Or(ca, db.GetName()+"-ca"), cmp.Or(certificate, db.GetName()+"-"+name+"-cert"), ca != "", certificate != ""}
	}
	if tls := db.spec.TLS; tls.Enabled {
		return []mariadbSide{
			side("server", tls.ServerCASecretRef.Name, tls.ServerCertSecretRef.Name),
			side("client", tls.ClientCASecretRef.Name, tls.ClientCertSecretRef.Name),
		}
	}
	return nil
}

// receipt has the root password that the server has been given.
func (db mariadbDatabase) receipt() string { return "internal-" + db.GetName() }

func (db mariadbDatabase) bundle() string { return db.GetName() + "-ca-bundle" }

// mariadbSecrets returns the annotations by which a changed certificate restarts the pods.
func (s *standIn) mariadbSecrets(ctx context.Context, db mariadbDatabase) (map[string]string, error) {
	if err := s.mariadbPasswords(ctx, db); err != nil || !db.spec.TLS.Enabled {
		return nil, err
	}
	for _, side := range db.sides() {
		if err := s.issueForMariaDB(ctx, db, side); err != nil {
			return nil, err
		}
	}
	bundle, err := s.mariadbBundle(ctx, db)
	if err != nil {
		return nil, err
	}
	marks := map[string]string{"k8s.mariadb.com/ca": fmt.Sprintf("%x", sha256.Sum256(bundle))}
	for _, side := range db.sides() {
		certificate, err := s.valueOf(ctx, db.GetNamespace(), side.certificate, "tls.crt")
		if err != nil {
			return nil, err
		}
		marks["k8s.mariadb.com/"+side.name+"-cert"] = fmt.Sprintf("%x", sha256.Sum256(certificate))
	}
	return marks, nil
}

func (s *standIn) mariadbPasswords(ctx context.Context, db mariadbDatabase) error {
	root := db.spec.RootPasswordSecretKeyRef
	for _, ref := range []*passwordRef{root, db.spec.PasswordSecretKeyRef, db.spec.Replication.Replica.ReplPasswordSecretKeyRef} {
		var err error
		switch {
		case ref == nil:
		case ref.Generate:
			err = ensure(ctx, s, madeUp(db.sibling(ref.Name), ref.Key))
		default:
			_, err = getSecret(ctx, s, db.GetNamespace(), ref.Name)
		}
		if err != nil {
			return err
		}
	}
	password, err := s.valueOf(ctx, db.GetNamespace(), root.Name, root.Key)
	if err != nil {
		return err
	}
	return ensure(ctx, s, &corev1.Secret{ObjectMeta: db.child(db.receipt(), nil), Data: map[string][]byte{root.Key: password}})
}

// issueForMariaDB makes what the spec does not name. Of a CA that it names, it checks that the operator
// could sign with it, but signs with another: only pods would notice.
func (s *standIn) issueForMariaDB(ctx context.Context, db mariadbDatabase, side mariadbSide) error {
	if side.namesCertificate {
		return nil
	}
	watched, root := map[string]string{mariadbWatchLabel: ""}, testpki.Root(side.ca)
	if side.namesCA {
		ca, err := getSecret(ctx, s, db.GetNamespace(), side.ca)
		if err != nil {
			return err
		}
		if _, err := tls.X509KeyPair(ca.Data["ca.crt"], ca.Data["ca.key"]); err != nil || !bytes.Contains(ca.Data["ca.key"], []byte("BEGIN EC PRIVATE KEY")) {
			return fmt.Errorf("the Secret %s has no EC PRIVATE KEY for its first certificate", side.ca)
		}
	} else if err := ensure(ctx, s, &corev1.Secret{ObjectMeta: db.child(side.ca, watched), Data: map[string][]byte{"ca.crt": testpki.PEM(root)}}); err != nil {
		return err
	}
	return ensure(ctx, s, &corev1.Secret{ObjectMeta: db.child(side.certificate, watched), Data: root.Leaf(db.GetName()).Data()})
}

// mariadbBundle adds the CAs of both sides to the operator's own list, from which none goes before it expires.
func (s *standIn) mariadbBundle(ctx context.Context, db mariadbDatabase) ([]byte, error) {
	bundle := &corev1.Secret{ObjectMeta: db.child(db.bundle(), nil)}
	_, err := controllerutil.CreateOrPatch(ctx, s, bundle, func() error {
		all := bundle.Data["ca.crt"]
		for _, side := range db.sides() {
			text, err := s.valueOf(ctx, db.GetNamespace(), side.ca, "ca.crt")
			if client.IgnoreNotFound(err) != nil {
				return err
			}
			for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
				if ca := pem.EncodeToMemory(block); !bytes.Contains(all, ca) {
					all = append(all, ca...)
				}
			}
		}
		if len(all) == 0 {
			return fmt.Errorf("%s would have no certificate", bundle.Name)
		}
		bundle.Data = map[string][]byte{"ca.crt": all}
		return nil
	})
	return bundle.Data["ca.crt"], err
}
