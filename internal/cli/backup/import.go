package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
)

const (
	// importedAnnotation on a store has the time of the export that was last imported into it.
	importedAnnotation = "certlatch.io/imported"
	importManager      = client.FieldOwner("certlatch-import")
)

// afterConflict spaces the attempts to write a store that the controller is writing too.
var afterConflict = wait.Backoff{Steps: 8, Duration: 20 * time.Millisecond, Factor: 2}

// Importer writes stores and nothing else: the controller delivers the Secrets from them.
type Importer struct {
	Cluster client.Client
	// Out gets a line for each store.
	Out io.Writer
	// DryRun stops after the checks.
	DryRun bool
}

// move is an exported store, and the set whose store it becomes.
type move struct {
	Entry
	target client.ObjectKey
	// set is nil if the target does not exist.
	set *v1alpha1.SecretSet
}

// Import tries every store of the scope as a dry run before it writes the first. Each takes one
// write, conditional on what was read, so an import can be interrupted anywhere and run again.
func (i Importer) Import(ctx context.Context, export *Export, scope Scope) error {
	moves, err := i.route(ctx, export, scope)
	if err != nil {
		return err
	}
	var refusals error
	lines := make([]string, len(moves))
	for n, move := range moves {
		lines[n], err = i.importOne(ctx, move, export.Time, client.NewDryRunClient(i.Cluster))
		refusals = errors.Join(refusals, err)
		if ctx.Err() != nil {
			break
		}
	}
	if refusals != nil {
		return fmt.Errorf("nothing was imported\n%w", refusals)
	}

	for n, move := range moves {
		line := lines[n] + " (dry run)"
		if !i.DryRun {
			if line, err = i.importOne(ctx, move, export.Time, i.Cluster); err != nil {
				return fmt.Errorf("the import stopped after %d of %s, and is safe to run again\n%w",
					n, report.Count(len(moves), "store"), err)
			}
		}
		if _, err := fmt.Fprintln(i.Out, report.Printable(line)); err != nil {
			return err
		}
	}
	return nil
}

// route finds each store's set. A renamed set would never look at a store under its old name once
// it has one of its own, so a store follows its database.
func (i Importer) route(ctx context.Context, export *Export, scope Scope) ([]move, error) {
	var namespaces []string
	entries := map[string][]Entry{}
	for _, entry := range export.Stores {
		if !scope.has(entry.Namespace, entry.Set) {
			continue
		}
		if entries[entry.Namespace] == nil {
			namespaces = append(namespaces, entry.Namespace)
		}
		entries[entry.Namespace] = append(entries[entry.Namespace], entry)
	}
	if len(namespaces) == 0 {
		return nil, errNoStore(scope)
	}

	var moves []move
	for _, namespace := range namespaces {
		var present v1alpha1.SecretSetList
		// certlatch need not be installed yet.
		err := i.Cluster.List(ctx, &present, client.InNamespace(namespace))
		if err != nil && !meta.IsNoMatchError(err) {
			return nil, fmt.Errorf("listing the SecretSets of namespace %s: %w", namespace, err)
		}
		stores, err := listStores(ctx, i.Cluster, Scope{Namespace: namespace})
		if err != nil {
			return nil, err
		}
		moves = append(moves, routeWithin(entries[namespace], present.Items, stores)...)
	}
	return moves, nil
}

func errNoStore(scope Scope) error {
	return fmt.Errorf("the export has no store %s; "+
		"run with --dry-run and neither a name nor a namespace to see what it has", scope)
}

func routeWithin(entries []Entry, present []v1alpha1.SecretSet, stores []metav1.PartialObjectMetadata) []move {
	// setOf has the set that names each database, and failing that the last that had it.
	setOf := map[profile.ID]string{}
	named := map[string]*v1alpha1.SecretSet{}
	slices.SortStableFunc(stores, func(a, b metav1.PartialObjectMetadata) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
	for _, secret := range stores {
		setOf[store.Summarize(&secret).Database], _ = store.SetOf(secret.Name)
	}
	for n, set := range present {
		named[set.Name] = &present[n]
		if !meta.IsStatusConditionTrue(set.Status.Conditions, v1alpha1.ConditionStalled) {
			setOf[profile.Of(&set)] = set.Name
		}
	}
	delete(setOf, "")
	taken := sets.New[string]()
	for _, entry := range entries {
		taken.Insert(entry.Set)
	}

	// Of the stores that renames have left behind, the latest has the first choice.
	slices.SortStableFunc(entries, func(a, b Entry) int { return b.opened.Succession - a.opened.Succession })
	moves := make([]move, len(entries))
	for n, entry := range entries {
		target := entry.key()
		if set := setOf[entry.opened.Database]; set != "" && !taken.Has(set) {
			target.Name = set
			taken.Insert(set)
		}
		moves[n] = move{Entry: entry, target: target, set: named[target.Name]}
	}
	return moves
}

// importOne imports one store, and returns its line of output.
func (i Importer) importOne(ctx context.Context, m move, exported time.Time, writer client.Writer) (string, error) {
	var outcome string
	lostRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err := retry.OnError(afterConflict, lostRace, func() (err error) {
		outcome, err = i.attempt(ctx, m, exported, writer)
		return err
	})
	title := m.key().String()
	if m.origin != "" {
		title += " (from namespace " + m.origin + ")"
	}
	if m.target != m.key() {
		title += " (now SecretSet " + m.target.Name + ")"
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", title, err)
	}
	return title + ": " + outcome + m.aboutLeftOut(), nil
}

func (i Importer) attempt(ctx context.Context, m move, exported time.Time, writer client.Writer) (string, error) {
	secret, here, err := i.observe(ctx, m)
	if err != nil {
		return "", err
	}
	result := merge(m.opened, here, time.Now())
	stamp := exported.Format(time.RFC3339Nano)
	// What has changed since this export was imported is no reason to refuse it, nor to go back.
	repeated := secret.Annotations[importedAnnotation] == stamp
	switch {
	case repeated && len(result.added) == 0:
		return "imported already", nil
	case !repeated && len(result.conflicts) > 0:
		return "", fmt.Errorf("the cluster has its own version of %s, which may be in use and is never replaced; "+
			"if no data depends on that, delete the set, its database, its Secrets and the store %s, "+
			"and import before applying them again", finding.List(result.conflicts), secret.Name)
	case !here.unused() && len(result.added)+len(result.replaced) == 0:
		return result.String(), nil
	}

	if err := result.store.EncodeInto(secret, m.target.Name); err != nil {
		return "", fmt.Errorf("the store cannot be saved: %w", err)
	}
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, importedAnnotation, stamp)
	// A deleted set's deletion policy does not apply to what is imported later.
	delete(secret.Annotations, store.DeletionAnnotation)
	if secret.ResourceVersion != "" {
		return result.String(), writer.Update(ctx, secret, importManager)
	}
	err = writer.Create(ctx, secret, importManager)
	if apierrors.IsNotFound(err) {
		err = fmt.Errorf("its namespace does not exist; create Namespace %s as it was, "+
			"with the label %s=%s if it had that, and import again",
			m.Namespace, v1alpha1.GateLabel, v1alpha1.GateEnforce)
	}
	return result.String(), err
}

// observe returns the target's store Secret, which is new if it has no resourceVersion, and its site.
func (i Importer) observe(ctx context.Context, m move) (*corev1.Secret, site, error) {
	here := site{store: &store.Store{}, set: m.set, secrets: map[string]*corev1.Secret{}}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: m.Namespace, Name: store.Name(m.target.Name)}}
	switch err := i.Cluster.Get(ctx, client.ObjectKeyFromObject(secret), secret); {
	case apierrors.IsNotFound(err):
	case err != nil:
		return nil, here, err
	default:
		if here.store, err = openStore(secret); err != nil {
			return nil, here, fmt.Errorf("the cluster's store %s cannot be opened, and is left as it is: %w. "+
				"To import in its place, save a copy and delete it first", secret.Name, err)
		}
	}
	for name := range m.opened.Secrets {
		live := &corev1.Secret{}
		switch err := i.Cluster.Get(ctx, client.ObjectKey{Namespace: m.Namespace, Name: name}, live); {
		case err == nil:
			here.secrets[name] = live
		case !apierrors.IsNotFound(err):
			return nil, here, err
		}
	}
	return secret, here, nil
}
