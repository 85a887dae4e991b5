// Package appset works out the Applications that Argo CD's ApplicationSet controller would make from a checkout.
// It reads nothing but that checkout, and bounds what a template may cost: see limits.go.
package appset

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var errInvalid = errors.New("it is not a valid ApplicationSet")

// object is decoded JSON: a generator, a template, an Application, or the parameters for one Application.
type object = map[string]any

type applicationSet struct {
	Metadata struct{ Namespace string }
	Spec     struct {
		GoTemplate        bool
		GoTemplateOptions []string
		Generators        []object
		Template          object
		TemplatePatch     string
	}
}

// expansion is one call of Expand.
type expansion struct {
	set      applicationSet
	checkout *checkout
	renderer *renderer
	budget   *budget
	// clusterKeys are the labels and annotations of a cluster that the set mentions.
	clusterKeys []clusterKey
}

// Expand returns the Applications that an ApplicationSet makes. Git generators are matched against the checkout,
// whatever repository and revision they name. A clusters generator stands for one cluster, in-cluster.
//
// The error tells why Applications may be missing from the result. It is a short cause that quotes no value.
func Expand(applicationSet map[string]any, checkout fs.FS) (applications []map[string]any, unexamined error) {
	e, err := newExpansion(applicationSet, checkout)
	if err != nil {
		return nil, err
	}
	var failures causes
	for _, generator := range e.set.Spec.Generators {
		rows, err := e.generate(generator, nil, 0)
		failures.add(err)
		template := e.templateFor(generator)
		for _, row := range rows {
			if len(applications) == maxApplications {
				failures.add(errTooMany)
				return applications, failures.err()
			}
			application, err := e.application(template, row)
			failures.add(err)
			if err == nil {
				applications = append(applications, application)
			}
		}
	}
	return applications, failures.err()
}

func newExpansion(set object, files fs.FS) (*expansion, error) {
	if sizeOf(set) > maxValue {
		return nil, errTooLarge
	}
	text, err := json.Marshal(set)
	if err != nil {
		return nil, errInvalid
	}
	e := &expansion{budget: &budget{}, clusterKeys: mentionedClusterKeys(string(text))}
	if json.Unmarshal(text, &e.set) != nil || len(e.set.Spec.Generators) == 0 {
		return nil, errInvalid
	}
	e.checkout = newCheckout(files, e.budget)
	e.renderer, err = newRenderer(e.set.Spec.GoTemplate, e.set.Spec.GoTemplateOptions, e.budget)
	return e, err
}

// templateFor lays what a generator's own template sets over the set's template.
func (e *expansion) templateFor(generator object) object {
	_, settings := kindOf(generator)
	own, _ := settings["template"].(object)
	return overlay(e.set.Spec.Template, withoutEmpty(own))
}

func (e *expansion) application(template, row object) (object, error) {
	application, err := e.renderer.object(template, row)
	if err != nil {
		return nil, err
	}
	if application, err = e.patched(application, row); err != nil {
		return nil, err
	}
	if err := e.budget.keep(application); err != nil {
		return nil, err
	}
	metadata, _ := application["metadata"].(object)
	spec, _ := application["spec"].(object)
	if name, _ := metadata["name"].(string); name == "" || spec == nil {
		return nil, errInvalid
	}
	if err := checkPlace(spec); err != nil {
		return nil, err
	}
	// An Application always lives beside its set.
	delete(metadata, "namespace")
	if namespace := e.set.Metadata.Namespace; namespace != "" {
		metadata["namespace"] = namespace
	}
	return object{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": metadata, "spec": spec}, nil
}

// patched applies templatePatch, which may change anything but the project.
func (e *expansion) patched(application, row object) (object, error) {
	if e.set.Spec.TemplatePatch == "" {
		return application, nil
	}
	text, err := e.renderer.text(e.set.Spec.TemplatePatch, row)
	if err != nil {
		return nil, err
	}
	var patch object
	if err := e.budget.decodeYAML(text, &patch); err != nil {
		return nil, fmt.Errorf("its templatePatch %w", err)
	}
	result := applyPatch(application, patch)
	if spec, ok := result["spec"].(object); ok {
		delete(spec, "project")
		if project, found, _ := unstructured.NestedString(application, "spec", "project"); found {
			spec["project"] = project
		}
	}
	return result, nil
}

// checkPlace refuses an Application whose folder or namespace is not known, rather than have it judged in a wrong one.
func checkPlace(spec object) error {
	sources, _ := spec["sources"].([]any)
	namespace, _, _ := unstructured.NestedString(spec, "destination", "namespace")
	places := []string{namespace}
	for _, source := range slices.Concat(sources, []any{spec["source"]}) {
		fields, _ := source.(object)
		folder, _ := fields["path"].(string)
		places = append(places, folder)
	}
	for _, place := range places {
		switch {
		case strings.Contains(place, unknownValue):
			return errClusterMetadata
		case strings.Contains(place, "{{"), strings.Contains(place, "<no value>"):
			return errMissingParameter
		}
	}
	return nil
}

// causes gathers the distinct reasons for which Applications are missing.
type causes map[string]bool

func (c *causes) add(err error) {
	if *c == nil {
		*c = causes{}
	}
	var several causes
	switch {
	case errors.As(err, &several):
		maps.Copy(*c, several)
	case err != nil:
		(*c)[err.Error()] = true
	}
}

func (c *causes) err() error {
	if len(*c) == 0 {
		return nil
	}
	return *c
}

func (c causes) Error() string { return strings.Join(slices.Sorted(maps.Keys(c)), "; ") }
