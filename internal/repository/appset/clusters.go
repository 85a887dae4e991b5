package appset

import (
	"errors"
	"maps"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// unknownValue stands for a label or annotation of the cluster, so that what depends on one can be recognized.
const unknownValue = "unknown-to-certlatch"

var errClusterMetadata = errors.New("a path or namespace depends on the labels or annotations of a cluster")

// clusterKey is a key in the "labels" or "annotations" of a cluster.
type clusterKey struct{ field, name string }

// A key follows a dot, or is the quoted argument of index, which JSON has escaped.
var clusterKeyPattern = regexp.MustCompile(`metadata\.(labels|annotations)(?:\.| +\\"| +` + "`" + `)([\w./-]+)`)

func mentionedClusterKeys(setAsJSON string) []clusterKey {
	var keys []clusterKey
	for _, match := range clusterKeyPattern.FindAllStringSubmatch(setAsJSON, -1) {
		keys = append(keys, clusterKey{field: match[1], name: match[2]})
	}
	return keys
}

// clusters gives one cluster, of which only the labels that the generator selects by are known.
func (e *expansion) clusters(settings object) ([]object, error) {
	var clusters struct {
		Selector metav1.LabelSelector
		Values   map[string]string
		FlatList bool
	}
	if err := decode(settings, &clusters); err != nil {
		return nil, err
	}
	metadata := map[string]map[string]string{"labels": {}, "annotations": {}}
	for _, key := range e.clusterKeys {
		metadata[key.field][key.name] = unknownValue
	}
	for _, requirement := range requirementsOf(clusters.Selector) {
		if requirement.Operator == metav1.LabelSelectorOpIn && len(requirement.Values) == 1 {
			metadata["labels"][requirement.Key] = requirement.Values[0]
		}
	}
	row := object{"metadata": object{"labels": metadata["labels"], "annotations": metadata["annotations"]}}
	row, err := e.inSyntax(row)
	if err != nil {
		return nil, err
	}
	maps.Copy(row, object{
		"name": "in-cluster", "nameNormalized": "in-cluster", "server": "https://kubernetes.default.svc", "project": "",
	})
	if row, err = e.withValues(row, clusters.Values); err != nil {
		return nil, err
	}
	if clusters.FlatList {
		row = object{"clusters": []any{row}}
	}
	return []object{row}, nil
}

// inSyntax flattens a row for the older syntax, which has no nested parameters.
func (e *expansion) inSyntax(row object) (object, error) {
	if e.set.Spec.GoTemplate {
		return row, nil
	}
	return e.budget.flatten(row)
}
