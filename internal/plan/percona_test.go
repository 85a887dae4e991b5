package plan_test

import (
	"encoding/base64"
	"maps"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/content"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/testing/must"
)

// Where these tests set a field of a running database, they also stand for an upgrade from a release that ignored it.

const keyFile = "db-mongodb-keyfile"

var crossSite = []string{"db-ssl", "db-ssl-internal", users, keyFile}

func (w *world) allData() map[string]data {
	all := map[string]data{}
	for _, name := range append(crossSite, key) {
		all[name] = w.data(name)
	}
	return all
}

func TestAnUnmanagedClusterWaitsForTheOtherSitesSecrets(t *testing.T) {
	w := newWorld(t, generateAll)
	w.setDatabase("unmanaged: true")
	for _, name := range crossSite {
		w.Expect(w.status(name)).To(report("Waiting", "WaitingForSecret", "create it"))
	}
	w.Expect(w.status(key)).To(beValid())

	// The copies have the labels of the other site's set.
	other := newRunningWorld(t, generateAll, nil)
	for _, name := range crossSite {
		w.put(name, other.data(name))
		w.secrets[name].Labels = other.secrets[name].Labels
	}
	w.Expect(w.ready().Status).To(Equal(metav1.ConditionTrue))
	w.presence = profile.Presence{Runs: true, Volume: "volume"}
	for _, name := range crossSite {
		w.Expect(w.status(name)).To(And(beValid(), HaveField("Owner", v1alpha1.OwnerExternal)))
	}

	w.setSpec(generateAll + ", secrets: [{name: db-ssl, role: ssl, source: Generate}]")
	db := must.Get(profile.Find(*w.set.Spec.Database)).Read(w.resource)
	_, fault := content.Entries(w.set, db)
	w.Expect(fault).To(HaveField("Message", ContainSubstring("needs existing values in db-ssl")))
}

func TestAnIssuerMaySignForAnUnmanagedCluster(t *testing.T) {
	w := newWorld(t, viaIssuer+generateAll)
	w.useCompany()
	w.setDatabase("unmanaged: true")
	w.Expect(w.status("db-ssl")).To(beValid())
	w.Expect(w.status(keyFile).Reason).To(Equal("WaitingForSecret"))
}

func TestASiteThatBecomesUnmanagedKeepsWhatItRunsOn(t *testing.T) {
	for name, spec := range map[string]string{
		"unlisted": generateAll,
		"listed":   generateAll + ", secrets: [{name: db-ssl, role: ssl, source: Generate}, {name: " + users + ", role: users, source: Generate}]",
	} {
		t.Run(name, func(t *testing.T) {
			w := newRunningWorld(t, spec, nil)
			before := w.allData()
			w.setDatabase("unmanaged: true")
			for _, name := range crossSite {
				w.Expect(w.status(name)).To(And(beValid(), HaveField("Owner", v1alpha1.OwnerCertlatch)))
				delete(w.secrets, name)
			}
			w.Expect(w.allData()).To(Equal(before))
			w.Expect(w.status(users).RotatablePasswords).To(BeEmpty(), "the operator no longer applies them")
			w.advance()
			w.Expect(w.data("db-ssl")).NotTo(Equal(before["db-ssl"]), "it is not renewed")
		})
	}
}

func memberOn(secret string, ready corev1.ConditionStatus) corev1.Pod {
	volume := corev1.Volume{Name: "key", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: secret}}}
	return corev1.Pod{
		Spec:   corev1.PodSpec{Volumes: []corev1.Volume{volume}},
		Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
	}
}

// newWorldWithAnotherKey has a database that ran on the generated key, for all that the store knows.
func newWorldWithAnotherKey(t *testing.T, pods ...corev1.Pod) (_ *world, actual data) {
	w := newRunningWorld(t, generateAll, nil)
	w.settle()
	actual = data{"encryption-key": base64.StdEncoding.AppendEncode(nil, w.data(users)["MONGODB_BACKUP_PASSWORD"][:32])}
	w.save(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "real"}, Data: maps.Clone(actual)}, "percona-server-mongodb-operator")
	w.setDatabase("crVersion: 1.14.0, mongod: {security: {encryptionKeySecret: real}}")
	w.pods = pods
	return w, actual
}

func TestTheKeyThatTheMembersRunOnTakesThePlaceOfAnIdleOne(t *testing.T) {
	w, actual := newWorldWithAnotherKey(t, memberOn("real", "True"), memberOn("real", "False"))
	idle := w.secrets[key].Data
	w.Expect(w.status("real")).To(beValid())
	w.Expect(w.last.Store.Secrets[key].Data).To(Equal(idle))

	w.pods = nil
	delete(w.secrets, "real")
	w.Expect(w.status("real").Reason).To(Equal("MaterialLost"))
	w.Expect(w.secrets).NotTo(HaveKey("real"), "it was filled with the idle key")

	w.put("real", actual)
	w.declareOwner("real", v1alpha1.OwnerCertlatch)
	w.Expect(w.status("real")).To(beValid())
	delete(w.secrets, "real")
	w.Expect(w.data("real")).To(Equal(actual))
}

func TestAKeyIsNotIdleWhileTheMembersMayNeedIt(t *testing.T) {
	for name, pods := range map[string][]corev1.Pod{
		"no pods":                nil,
		"none is ready":          {memberOn("real", "False")},
		"one is yet to be moved": {memberOn("real", "True"), memberOn(key, "True")},
	} {
		w, _ := newWorldWithAnotherKey(t, pods...)
		w.Expect(w.status("real")).To(report("Faulty", "MaterialLost", "the database started on encryption-key of Secret "+key), name)
	}
}

func TestASidecarTakesNoSecretFromTheSet(t *testing.T) {
	w := newRunningWorld(t, generateAll, map[string]data{"exporter": {"token": []byte("Jq4vN8xwT2mK")}})
	before := w.allData()
	w.setDatabase(`replsets: [{sidecarVolumes: [{secret: {secretName: db-ssl, items: [{key: ca.crt}]}}], sidecars: [{
		envFrom: [{secretRef: {name: exporter}}], env: [{valueFrom: {secretKeyRef: {name: ` + users + `, key: PMM_SERVER_TOKEN}}}]}]}]`)
	w.Expect(w.ready().Status).To(Equal(metav1.ConditionTrue))
	w.Expect(w.status("exporter")).To(And(beValid(), HaveField("Owner", v1alpha1.OwnerExternal)))
	w.Expect(w.status(users).Owner).To(Equal(v1alpha1.OwnerCertlatch))
	w.Expect(w.allData()).To(Equal(before))
}
