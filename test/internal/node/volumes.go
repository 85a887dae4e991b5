package node

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/test/internal/cluster"
)

// Folder is where the node keeps a claim's files.
func Folder(claim *corev1.PersistentVolumeClaim) string {
	return filepath.Join("/var/lib/volumes", string(claim.UID))
}

// provisionVolumes gives every claim a new folder, which lasts as long as the node.
func provisionVolumes(_ context.Context, c *cluster.Cluster) {
	onChange(c, &corev1.PersistentVolumeClaim{}, func(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
		if claim.Spec.VolumeName != "" {
			return nil
		}
		dir := Folder(claim)
		volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: string(claim.UID)}, Spec: corev1.PersistentVolumeSpec{
			ClaimRef:               &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			AccessModes:            claim.Spec.AccessModes,
			Capacity:               claim.Spec.Resources.Requests,
			PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: dir}},
		}}
		// A hostPath ignores the pod's fsGroup.
		return errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o777), client.IgnoreAlreadyExists(c.Client.Create(ctx, volume)))
	})
}
