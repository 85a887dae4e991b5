package profile

import (
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/certlatch/certlatch/internal/credentials"
)

// A mount does not tell what belongs in its files, but the variables that name those files do.

// PasswordFile is a key of a mounted Secret from which a database server takes a password.
type PasswordFile struct {
	Key credentials.Key
	// Variable names the file. It is "" if only the volume's items do.
	Variable string
	// OfPeer is set if another server decides the password, as a primary does for its replicas.
	OfPeer bool
}

// mountedSecret is a Secret in a volume.
type mountedSecret struct {
	volume, name string
	items        []corev1.KeyToPath
	// mingled is set if nothing tells its files from those of another source of the volume.
	mingled bool
}

// addPasswordFiles tells the need for each mounted Secret which of its keys are passwords.
func addPasswordFiles(needs []Need, statefulSet string, pod corev1.PodSpec) {
	if len(pod.Containers) == 0 {
		return
	}
	server := serverOf(statefulSet, pod.Containers[0])
	for _, secret := range mountedSecrets(pod.Volumes) {
		files := secret.passwordFiles(server)
		if len(files) == 0 {
			continue
		}
		onlyPasswords := secret.hasOnly(files, slices.Concat(pod.InitContainers, pod.Containers))
		for i, need := range needs {
			if need.Secret == secret.name && need.Field == volumeField(secret.volume) && secret.isNeededAs(need) {
				needs[i].Files, needs[i].OnlyFiles = files, onlyPasswords
			}
		}
	}
}

func mountedSecrets(volumes []corev1.Volume) (secrets []mountedSecret) {
	for _, volume := range volumes {
		if s := volume.Secret; s != nil {
			secrets = append(secrets, mountedSecret{volume: volume.Name, name: s.SecretName, items: s.Items})
		}
		if volume.Projected == nil {
			continue
		}
		for _, source := range volume.Projected.Sources {
			s := source.Secret
			if s == nil {
				continue
			}
			mingled := len(s.Items) == 0 && slices.ContainsFunc(volume.Projected.Sources,
				func(other corev1.VolumeProjection) bool {
					return other.Secret == nil || other.Secret.Name != s.Name || len(other.Secret.Items) > 0
				})
			secrets = append(secrets, mountedSecret{volume.Name, s.Name, s.Items, mingled})
		}
	}
	return secrets
}

// isNeededAs tells apart the sources of a projected volume that name one Secret.
func (s mountedSecret) isNeededAs(need Need) bool {
	return slices.EqualFunc(s.items, need.Keys, func(item corev1.KeyToPath, key credentials.Key) bool {
		return item.Key == key.Name
	})
}

func (s mountedSecret) passwordFiles(server server) (files []PasswordFile) {
	hasVariable := sets.New[string]()
	for _, variable := range server.Env {
		key, _ := s.keyAt(server.Container, variable.Value)
		hasVariable.Insert(key)
		if file, isPassword := server.passwordInVariable(variable.Name, key); key != "" && isPassword {
			files = append(files, file)
		}
	}
	isMounted := slices.ContainsFunc(server.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == s.volume })
	for _, item := range s.items {
		// What a variable says of a file outranks the file's name.
		if file, isPassword := server.passwordInItem(item); isMounted && !hasVariable.Has(item.Key) && isPassword {
			files = append(files, file)
		}
	}
	return files
}

// absolutePath finds the paths in a variable, an argument or a script.
var absolutePath = regexp.MustCompile(`/[^\s"'` + "`" + `;,:|&<>)]*`)

// hasOnly reports whether the pod shows no sign of reading anything else from the Secret.
func (s mountedSecret) hasOnly(files []PasswordFile, containers []corev1.Container) bool {
	isPassword := func(key string) bool {
		return slices.ContainsFunc(files, func(file PasswordFile) bool { return file.Key.Name == key })
	}
	if len(s.items) > 0 {
		return !slices.ContainsFunc(s.items, func(item corev1.KeyToPath) bool { return !isPassword(item.Key) })
	}
	for _, container := range containers {
		texts := slices.Concat(container.Command, container.Args)
		for _, variable := range container.Env {
			texts = append(texts, variable.Value)
		}
		for _, mount := range container.VolumeMounts {
			if mount.SubPath != "" || mount.SubPathExpr != "" {
				texts = append(texts, mount.MountPath)
			}
		}
		for _, file := range absolutePath.FindAllString(strings.Join(texts, " "), -1) {
			if key, inside := s.keyAt(container, file); inside && !isPassword(key) {
				return false
			}
		}
	}
	return true
}

// keyAt returns the key that a container finds at a path. inside is set for any path in the Secret's
// volume, even if it is a folder or its key cannot be told.
func (s mountedSecret) keyAt(container corev1.Container, file string) (key string, inside bool) {
	mount, within := mountAt(container, file)
	if mount == nil || mount.Name != s.volume {
		return "", false
	}
	within = path.Join(mount.SubPath, within)
	if mount.SubPathExpr != "" || s.mingled {
		return "", true
	}
	if len(s.items) == 0 && len(validation.IsConfigMapKey(within)) == 0 {
		return within, true
	}
	for _, item := range s.items {
		if path.Clean(item.Path) == within {
			return item.Key, true
		}
	}
	return "", true
}

// mountAt returns the innermost mount that has a path, or nil, and the path within it.
func mountAt(container corev1.Container, file string) (found *corev1.VolumeMount, within string) {
	if !path.IsAbs(file) {
		return nil, ""
	}
	for i, mount := range container.VolumeMounts {
		rest, isBelow := strings.CutPrefix(path.Clean(file)+"/", path.Clean(mount.MountPath)+"/")
		if isBelow && (found == nil || len(rest) < len(within)) {
			found, within = &container.VolumeMounts[i], rest
		}
	}
	return found, path.Clean(within)
}
