package operators

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// DatabaseImage is what the stand-ins' pods run. On a node, it must listen on $PORT once it is ready.
const DatabaseImage = "registry.invalid/database"

// PodSpec returns one container, which has each volume in a folder of its name under /etc.
func PodSpec(port int32, volumes ...corev1.Volume) corev1.PodSpec {
	container := corev1.Container{
		Name: "database", Image: DatabaseImage, ImagePullPolicy: corev1.PullIfNotPresent,
		Env: []corev1.EnvVar{{Name: "PORT", Value: strconv.Itoa(int(port))}},
		ReadinessProbe: &corev1.Probe{
			ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(port)}}, PeriodSeconds: 1, TimeoutSeconds: 10,
		},
	}
	for _, volume := range volumes {
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: volume.Name, MountPath: "/etc/" + volume.Name})
	}
	return corev1.PodSpec{Containers: []corev1.Container{container}, Volumes: volumes}
}

// SecretVolume returns a volume with all of a Secret.
func SecretVolume(name, secret string) corev1.Volume {
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: secret, DefaultMode: new(int32(0o440))}}}
}
