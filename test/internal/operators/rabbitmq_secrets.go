package operators

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// rabbitmqPartLabel is on every Secret that the operator's cache shows it.
const rabbitmqPartLabel = "app.kubernetes.io/part-of"

func (s *standIn) rabbitmqSecrets(ctx context.Context, db rabbitmq) error {
	if err := s.checkRabbitMQCertificates(ctx, db); err != nil {
		return err
	}
	// Only the default user's Secret is looked for past the cache, and a failure to label it is ignored.
	if user, err := getSecret(ctx, s, db.GetNamespace(), db.GetName()+"-default-user"); err == nil && user.Labels[rabbitmqPartLabel] != "rabbitmq" {
		user.Labels = db.secretLabels()
		_ = s.Update(ctx, user)
	}
	if err := s.takeOver(ctx, db, madeUp(db.sibling(db.cookieSecret()), ".erlang.cookie"), func(map[string][]byte) {}); err != nil {
		return err
	}
	if backend := db.spec.SecretBackend; backend.ExternalSecret.Name != "" || backend.Vault.DefaultUserPath != "" {
		return nil
	}
	user := madeUpLogin(db.sibling(db.userSecret()), "default_user_"+rand.Text())
	maps.Copy(user.Data, map[string][]byte{
		"default_user.conf": fmt.Appendf(nil, "default_user = %s\ndefault_pass = %s\n", user.Data["username"], user.Data["password"]),
		"provider":          []byte("rabbitmq"), "type": []byte("rabbitmq"), "host": []byte(db.GetName() + "." + db.GetNamespace() + ".svc"),
	})
	return s.takeOver(ctx, db, user, db.setAddresses)
}

func (s *standIn) checkRabbitMQCertificates(ctx context.Context, db rabbitmq) error {
	tls := db.spec.TLS
	for _, want := range [][2]string{{tls.SecretName, "tls.crt"}, {tls.SecretName, "tls.key"}, {tls.CASecretName, "ca.crt"}} {
		if tls.SecretName != "" && want[0] != "" {
			if _, err := s.valueOf(ctx, db.GetNamespace(), want[0], want[1]); err != nil {
				return err
			}
		}
	}
	return nil
}

// takeOver creates a Secret that the cache does not show. On any other it replaces the labels, copies
// the resource's annotations, becomes the controlling owner, and lets complete change the data.
func (s *standIn) takeOver(ctx context.Context, db rabbitmq, secret *corev1.Secret, complete func(map[string][]byte)) error {
	live, err := getSecret(ctx, s, secret.Namespace, secret.Name)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	isCached := live.Labels[rabbitmqPartLabel] == "rabbitmq"
	if isCached {
		secret = live.DeepCopy()
	}
	secret.Labels = db.secretLabels()
	for key, value := range db.GetAnnotations() {
		if !strings.Contains(key, "kubernetes.io") && !strings.Contains(key, "k8s.io") {
			metav1.SetMetaDataAnnotation(&secret.ObjectMeta, key, value)
		}
	}
	complete(secret.Data)
	switch err := controllerutil.SetControllerReference(db.Unstructured, secret, s.Scheme()); {
	case err != nil:
		return err
	case !isCached:
		return s.Create(ctx, secret)
	case equality.Semantic.DeepEqual(live, secret):
		return nil
	}
	return s.Update(ctx, secret)
}

func (db rabbitmq) secretLabels() map[string]string {
	labels := db.labels()
	for key, value := range db.GetLabels() {
		if !strings.HasPrefix(key, "app.kubernetes.io") {
			labels[key] = value
		}
	}
	return labels
}

// setAddresses writes the keys that follow the spec. Of the plugins that have a port, it knows two.
func (db rabbitmq) setAddresses(data map[string][]byte) {
	scheme, ports := "amqp", map[string]string{"port": "5672", "mqtt-port": "1883", "stream-port": "5552"}
	if db.spec.TLS.SecretName != "" {
		scheme, ports = "amqps", map[string]string{"port": "5671", "mqtt-port": "8883", "stream-port": "5551"}
	}
	for key, port := range ports {
		data[key] = []byte(port)
		if plugin, isOfPlugin := strings.CutSuffix(key, "-port"); isOfPlugin && !slices.Contains(db.spec.Rabbitmq.AdditionalPlugins, "rabbitmq_"+plugin) {
			delete(data, key)
		}
	}
	data["connection_string"] = fmt.Appendf(nil, "%s://%s:%s@%s:%s/", scheme, data["username"], data["password"], data["host"], data["port"])
}
