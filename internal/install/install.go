// Package install writes the manifests that install certlatch with the profiles in use.
package install

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/config"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/profile"
)

// DefaultNamespace is the one that the files under config name.
const DefaultNamespace = "certlatch-system"

// profilesPath is where the controller's pod has the added profiles.
const profilesPath = "/etc/certlatch/profiles"

// Options are what differs between installations. Namespace and Accounts must be DNS names.
type Options struct {
	Namespace string
	// Image replaces the placeholder, unless it is "".
	Image string
	// Accounts replaces the usual names of an operator's ServiceAccounts, by the name of its profile.
	Accounts map[string][]string
	// WithoutGate leaves out the admission policies.
	WithoutGate bool
}

// Manifests returns a whole installation, in an order in which it can be applied.
func (o Options) Manifests() ([]runtime.Object, error) {
	files, err := profileFiles()
	if err != nil {
		return nil, err
	}
	var objects []runtime.Object
	for _, name := range []string{
		"crd/certlatch.io_secretsets.yaml", "manager/manager.yaml", "rbac/role.yaml", "rbac/access.yaml",
	} {
		text, err := config.Files.ReadFile(name)
		if err != nil {
			return nil, err
		}
		for document := range strings.SplitSeq(strings.TrimPrefix(string(text), "---\n"), "\n---\n") {
			adapted, err := o.adapt([]byte(strings.ReplaceAll(document, DefaultNamespace, o.Namespace)), files)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			objects = append(objects, adapted...)
		}
	}
	if !o.WithoutGate {
		objects = append(objects, o.Policies()...)
	}
	return objects, nil
}

// adapt returns one of the shipped manifests as this installation has it, after any that it refers to.
func (o Options) adapt(document []byte, files map[string]string) ([]runtime.Object, error) {
	object := &unstructured.Unstructured{}
	switch err := yaml.Unmarshal(document, object); {
	case err != nil:
		return nil, err
	case object.GetKind() == "ClusterRole" && object.GetName() == "certlatch":
		role := &rbacv1.ClusterRole{}
		err := yaml.Unmarshal(document, role)
		role.Rules = append(role.Rules, Rules(added())...)
		return []runtime.Object{role}, err
	case object.GetKind() == "Deployment":
		deployment := &appsv1.Deployment{}
		if err := yaml.Unmarshal(document, deployment); err != nil {
			return nil, err
		}
		return o.controller(deployment, files), nil
	}
	return []runtime.Object{object}, nil
}

func (o Options) controller(deployment *appsv1.Deployment, files map[string]string) []runtime.Object {
	pod := &deployment.Spec.Template
	container := &pod.Spec.Containers[0]
	if o.Image != "" {
		container.Image = o.Image
	}
	if len(files) == 0 {
		return []runtime.Object{deployment}
	}
	const volume = "certlatch-profiles"
	// The controller reads them when it starts.
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, "certlatch.io/profiles", checksum(fmt.Append(nil, files)))
	container.Args = append(container.Args, "--profile="+profilesPath)
	container.VolumeMounts = []corev1.VolumeMount{{Name: volume, MountPath: profilesPath, ReadOnly: true}}
	pod.Spec.Volumes = []corev1.Volume{{Name: volume, VolumeSource: corev1.VolumeSource{
		ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: volume}},
	}}}
	return []runtime.Object{&corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: o.Namespace, Name: volume},
		Data:       files,
	}, deployment}
}

// maxProfileBytes leaves room in the annotation where kubectl apply repeats the ConfigMap.
const maxProfileBytes = 200 << 10

// profileFiles returns each added profile as a file of its own, by a name that follows from the profile's.
func profileFiles() (map[string]string, error) {
	files, size := map[string]string{}, 0
	for _, p := range added() {
		text, err := yaml.Marshal(p.Source().Fields())
		if err != nil {
			return nil, err
		}
		if size += len(text); size > maxProfileBytes {
			return nil, fmt.Errorf("%s: the profiles have more than %d KiB together; shorten them, or remove one",
				p.Source().File(), maxProfileBytes>>10)
		}
		files[p.Name+".yaml"] = string(text)
	}
	return files, nil
}

// Policies returns the gate.
func (o Options) Policies() []runtime.Object {
	return gate.Installation{Namespace: o.Namespace, Accounts: func(p *profile.Profile) string {
		if given := o.Accounts[p.Name]; len(given) > 0 {
			return strings.Join(given, ",")
		}
		return strings.Join(p.Operator.ServiceAccounts, ",")
	}}.Manifests()
}

// Write prints objects as YAML documents, or else nothing: a part of an installation would prune the rest.
func Write(out io.Writer, objects ...runtime.Object) error {
	var all bytes.Buffer
	for _, object := range objects {
		fields, unconverted := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		// The Go types write these even where they are empty.
		delete(fields, "status")
		if strategy, _, _ := unstructured.NestedMap(fields, "spec", "strategy"); len(strategy) == 0 {
			unstructured.RemoveNestedField(fields, "spec", "strategy")
		}
		text, err := yaml.Marshal(fields)
		if err := errors.Join(unconverted, err); err != nil {
			return err
		}
		fmt.Fprintf(&all, "---\n%s", text)
	}
	_, err := all.WriteTo(out)
	return err
}

func checksum(text []byte) string { return fmt.Sprintf("%x", sha256.Sum256(text)) }
