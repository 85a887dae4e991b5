package controllers

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimemetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

const scrapeTimeout = 5 * time.Second

var (
	heldMetric = describe("certlatch_database_held_seconds",
		"How long the gate has held a database. Absent once it is released.", "kind", "name")
	readyMetric = describe("certlatch_secretset_ready",
		"Whether every Secret of a SecretSet is present and valid.", "secretset")
	expiryMetric = describe("certlatch_certificate_expiry_timestamp_seconds",
		"The earliest expiry in the chain of a Secret's certificate.", "secretset", "secret")
	rolloutMetric = describe("certlatch_secretset_rollout_pending",
		"1 while a database's pods lack its present certificates. Absent otherwise.", "secretset")
	rotationMetric = describe("certlatch_rotation_step_start_timestamp_seconds",
		"When the present step of a change of CA began. Absent if none is under way.", "secretset", "step")
	behindMetric = describe("certlatch_reader_behind_timestamp_seconds",
		"When the first change came that a reader has not loaded. Absent unless it needs a person.",
		"secretset", "reader")
	loadedMetric = describe("certlatch_reader_certificate_expiry_timestamp_seconds",
		"The expiry of a certificate that a reader has loaded, and that has been replaced. Absent otherwise.",
		"secretset", "reader")
	lostMetric = describe("certlatch_material_lost",
		"1 while a password, key or CA that data may depend on is lost. Absent otherwise.", "secretset", "secret")
	changedMetric = describe("certlatch_secret_changed",
		"1 while a Secret or its source has a change that the database may not follow. Absent otherwise.",
		"secretset", "secret")
	exportedMetric = describe("certlatch_store_exported",
		"Whether a set's store is as it was at its last export. Absent if the set writes no Secret.", "secretset")

	gauges = []*prometheus.Desc{
		heldMetric, readyMetric, expiryMetric, rolloutMetric, rotationMetric, lostMetric, changedMetric, exportedMetric,
		behindMetric, loadedMetric,
	}
)

// describe puts the label namespace before the others.
func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"namespace"}, labels...), nil)
}

// metrics reads gauges off the cache at each scrape, so that none can outlive its object.
type metrics struct {
	cached   client.Reader
	failures *prometheus.CounterVec

	mutex sync.Mutex
	// held has the held databases of each namespace.
	held map[string][]*profile.Database
}

func newMetrics(cached client.Reader) *metrics {
	failures := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "certlatch_issuance_failures_total", Help: "Attempts to issue a certificate that failed.",
	}, []string{"namespace", "secretset"})
	return &metrics{cached: cached, failures: failures, held: map[string][]*profile.Database{}}
}

// Start exports the metrics for as long as this replica leads, so that no series appears twice.
func (m *metrics) Start(ctx context.Context) error {
	if err := runtimemetrics.Registry.Register(m); err != nil {
		return err
	}
	<-ctx.Done()
	runtimemetrics.Registry.Unregister(m)
	return nil
}

func (m *metrics) countFailures(set client.ObjectKey, failures int) {
	m.failures.WithLabelValues(set.Namespace, set.Name).Add(float64(failures))
}

func (m *metrics) forget(set client.ObjectKey) { m.failures.DeleteLabelValues(set.Namespace, set.Name) }

func (m *metrics) setHeld(namespace string, held []*profile.Database) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.held[namespace] = held
	if len(held) == 0 {
		delete(m.held, namespace)
	}
}

func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	m.failures.Describe(out)
	for _, metric := range gauges {
		out <- metric
	}
}

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	m.failures.Collect(out)
	gauge := func(metric *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(metric, prometheus.GaugeValue, value, labels...)
	}

	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	sets, err := listSets(ctx, m.cached)
	if err != nil {
		out <- prometheus.NewInvalidMetric(readyMetric, err)
	}
	for _, set := range sets {
		ready := meta.IsStatusConditionTrue(set.Status.Conditions, v1alpha1.ConditionReady)
		gauge(readyMetric, oneIf(ready), set.Namespace, set.Name)
		if version, hasMaterial := m.storeVersion(ctx, &set); hasMaterial {
			exported := set.Status.Export != nil && set.Status.Export.StoreVersion == version
			gauge(exportedMetric, oneIf(exported), set.Namespace, set.Name)
		}
		if inUse := meta.FindStatusCondition(set.Status.Conditions, v1alpha1.ConditionInUse); inUse != nil &&
			inUse.Status == metav1.ConditionFalse && inUse.Reason != v1alpha1.ReasonReadersBehind {
			gauge(rolloutMetric, 1, set.Namespace, set.Name)
		}
		for _, reader := range set.Status.Readers {
			name := reader.Kind + " " + reader.Namespace + "/" + reader.Name
			if reader.State == v1alpha1.ReaderBehind {
				gauge(behindMetric, float64(reader.Since.Unix()), set.Namespace, set.Name, name)
			}
			if reader.Expiry != nil {
				gauge(loadedMetric, float64(reader.Expiry.Unix()), set.Namespace, set.Name, name)
			}
		}
		if rotation := set.Status.Rotation; rotation != nil {
			gauge(rotationMetric, float64(rotation.Since.Unix()), set.Namespace, set.Name, string(rotation.Step))
		}
		for _, secret := range set.Status.Secrets {
			if secret.Expiry != nil {
				gauge(expiryMetric, float64(secret.Expiry.Unix()), set.Namespace, set.Name, secret.Name)
			}
			switch secret.Reason {
			case v1alpha1.ReasonMaterialLost:
				gauge(lostMetric, 1, set.Namespace, set.Name, secret.Name)
			case v1alpha1.ReasonSecretChanged:
				gauge(changedMetric, 1, set.Namespace, set.Name, secret.Name)
			}
		}
	}

	m.mutex.Lock()
	defer m.mutex.Unlock()
	for namespace, held := range m.held {
		for _, db := range held {
			// Release is one-way, so a held database has been held since it arrived.
			age := time.Since(db.Resource.GetCreationTimestamp().Time)
			gauge(heldMetric, age.Seconds(), namespace, db.Profile.Kind, db.Resource.GetName())
		}
	}
}

// storeVersion returns the resourceVersion of a set's store, if that may have anything to lose.
func (m *metrics) storeVersion(ctx context.Context, set *v1alpha1.SecretSet) (version string, hasMaterial bool) {
	isOurs := func(secret v1alpha1.SecretStatus) bool { return secret.Owner == v1alpha1.OwnerCertlatch }
	if !slices.ContainsFunc(set.Status.Secrets, isOurs) {
		return "", false
	}
	stored := metadataOf(secretKind)
	err := m.cached.Get(ctx, client.ObjectKey{Namespace: set.Namespace, Name: store.Name(set.Name)}, stored)
	return stored.ResourceVersion, err == nil
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
