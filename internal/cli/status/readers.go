package status

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/readers"
	"github.com/certlatch/certlatch/internal/plan/share"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/internal/reader/live"
	"github.com/certlatch/certlatch/internal/report"
)

// readerRow is one workload's use of one object.
type readerRow struct {
	// Object is Secret/name or ConfigMap/name. The workload may read a copy of it in its own namespace.
	Object    reader.Object `json:"object"`
	Kind      string        `json:"kind"`
	Namespace string        `json:"namespace"`
	Name      string        `json:"name"`
	OnChange  string        `json:"onChange,omitempty"`
	// State is current, unknown, or a v1alpha1.ReaderState. The rest is only for the last.
	State   v1alpha1.ReaderState `json:"state"`
	Since   *metav1.Time         `json:"since,omitempty"`
	Expiry  *metav1.Time         `json:"expiry,omitempty"`
	Message string               `json:"message,omitempty"`
}

const (
	current v1alpha1.ReaderState = "Current"
	unknown v1alpha1.ReaderState = "Unknown"
)

// AddReaders looks at the pods. A set's status names only the readers that are behind, so that a
// new pod costs no write; any other has what the Secrets have.
func (q *Query) AddReaders(ctx context.Context, report *Report) {
	finder := readerFinder{q.reader, map[string][]reader.Pod{}, map[string]error{}}
	for n := range report.Items {
		if i := &report.Items[n]; i.set != nil {
			finder.add(ctx, i)
		}
	}
}

// readerFinder lists the pods of each namespace once.
type readerFinder struct {
	cluster client.Reader
	pods    map[string][]reader.Pod
	unread  map[string]error
}

func (f readerFinder) find(ctx context.Context, namespace string, objects []reader.Object) ([]reader.Pod, error) {
	if _, listed := f.pods[namespace]; !listed {
		f.pods[namespace], f.unread[namespace] = live.Pods(ctx, f.cluster, namespace)
	}
	pods, err := live.Readers(ctx, f.cluster, namespace, f.pods[namespace], objects)
	return pods, cmp.Or(f.unread[namespace], err)
}

func (f readerFinder) add(ctx context.Context, i *item) {
	rows := behindRows(i.set)
	db := f.database(ctx, i)
	wanted := objectsOf(i.set)
	for _, namespace := range slices.Sorted(maps.Keys(wanted)) {
		pods, err := f.find(ctx, namespace, slices.Collect(maps.Keys(wanted[namespace])))
		if err != nil {
			i.Unexamined = append(i.Unexamined, err.Error())
		}
		for _, pod := range pods {
			for _, read := range pod.Reads {
				row := readerRow{Object: wanted[namespace][read.Object], Kind: pod.Workload.Kind, Namespace: namespace}
				row.Name = pod.Workload.Name
				isMember := db != nil && namespace == i.Namespace && db.IsMember(pod.Labels, pod.Controller.Kind)
				if behind, known := rows[row.key()]; known {
					row = behind
				} else {
					row.State = i.stateOfTheRest(isMember)
				}
				row.OnChange = pod.Workload.OnChange
				rows[row.key()] = row
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		i.Readers = append(i.Readers, rows[key])
	}
}

// database is nil if the set has none that can be read.
func (f readerFinder) database(ctx context.Context, i *item) *profile.Database {
	id := profile.ParseID(i.Database)
	p, name := id.Profile(), id.Name()
	if p == nil {
		return nil
	}
	resource := &unstructured.Unstructured{}
	resource.SetGroupVersionKind(p.GroupVersionKind)
	if f.cluster.Get(ctx, client.ObjectKey{Namespace: i.Namespace, Name: name}, resource) != nil {
		return nil
	}
	return p.Read(resource)
}

func (r readerRow) key() string {
	return strings.Join([]string{string(r.Object), r.Namespace, r.Kind, r.Name}, " ")
}

func behindRows(set *v1alpha1.SecretSet) map[string]readerRow {
	rows := map[string]readerRow{}
	for _, r := range set.Status.Readers {
		for _, object := range r.Objects {
			row := readerRow{
				Object: reader.Object(object), Kind: r.Kind, Namespace: r.Namespace, Name: r.Name,
				State: r.State, Since: &r.Since, Expiry: r.Expiry, Message: r.Message,
			}
			rows[row.key()] = row
		}
	}
	return rows
}

// objectsOf returns, by namespace, the set's objects and their copies, each with the set's own.
func objectsOf(set *v1alpha1.SecretSet) map[string]map[reader.Object]reader.Object {
	all := map[string]map[reader.Object]reader.Object{}
	add := func(kind func(string) reader.Object, name string) {
		for _, where := range append([]string{set.Namespace + "/" + name}, share.StatusOf(set, kind(name)).Copies...) {
			namespace, copied, _ := strings.Cut(where, "/")
			if all[namespace] == nil {
				all[namespace] = map[reader.Object]reader.Object{}
			}
			all[namespace][kind(copied)] = kind(name)
		}
	}
	for _, secret := range set.Status.Secrets {
		add(reader.Secret, secret.Name)
	}
	if bundle := set.Spec.TrustBundle; bundle != nil {
		add(reader.ConfigMap, string(bundle.Name))
	}
	return all
}

// stateOfTheRest is that of a reader which the set's status does not name.
func (i item) stateOfTheRest(isMember bool) v1alpha1.ReaderState {
	inUse := meta.FindStatusCondition(i.Conditions, v1alpha1.ConditionInUse)
	isCopyBehind := slices.ContainsFunc(i.set.Status.Readers, func(r v1alpha1.ReaderStatus) bool {
		return r.Kind == "SecretSet"
	})
	switch {
	case i.Verdict == pending || i.Verdict == stalled || isCopyBehind || len(i.set.Status.Readers) >= readers.MaxListed:
		return unknown
	case inUse == nil || inUse.Status == metav1.ConditionTrue || inUse.Reason == v1alpha1.ReasonReadersBehind:
		return current
	case isMember || inUse.Reason == v1alpha1.ReasonReadersUnknown:
		return unknown
	}
	return current
}

// readerTable is "" if there is none.
func (i item) readerTable(now time.Time) string {
	if len(i.Readers) == 0 {
		return ""
	}
	rows := [][]string{{"", "OBJECT", "READER", "ON-CHANGE", "STATE", "LOADED"}}
	for _, r := range i.Readers {
		name := r.Kind + " " + r.Name
		if r.Namespace != i.Namespace {
			name = r.Kind + " " + r.Namespace + "/" + r.Name
		}
		onChange := cmp.Or(r.OnChange, "-")
		rows = append(rows, []string{"", r.Object.String(), name, onChange, string(r.State), r.loaded(now)})
	}
	return report.Table(rows)
}

func (r readerRow) loaded(now time.Time) string {
	switch {
	case r.State == current:
		return "what it has now"
	case r.Since == nil:
		return "see InUse"
	case r.Expiry == nil:
		return "what it had until " + state.Timestamp(r.Since.Time)
	}
	return fmt.Sprintf("what it had until %s (expiry: %s)", state.Timestamp(r.Since.Time), timeLeft(r.Expiry, now))
}

// readerNotes tells what to do about each reader that needs a person, unless InUse does.
func (i item) readerNotes() (notes []string) {
	inUse := ptr.Deref(meta.FindStatusCondition(i.Conditions, v1alpha1.ConditionInUse), metav1.Condition{})
	for _, r := range i.Readers {
		if r.State == v1alpha1.ReaderBehind && !slices.Contains(notes, r.Message) &&
			!strings.Contains(inUse.Message, r.Message) {
			notes = append(notes, r.Message)
		}
	}
	for _, cause := range i.Unexamined {
		notes = append(notes, "Not every reader is shown: "+cause)
	}
	return notes
}
