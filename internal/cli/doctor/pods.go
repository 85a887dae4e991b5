package doctor

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/pkg/finding"
)

// podsOf leaves out pods that are finished or being deleted.
func (e *evidence) podsOf(db *profile.Database) []*corev1.Pod {
	var pods []*corev1.Pod
	for i := range e.pods {
		pod := &e.pods[i]
		if selects(db, pod.Labels) && pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodSucceeded {
			pods = append(pods, pod)
		}
	}
	return pods
}

// diagnosePods says each thing once, with the names of all the pods that it is true of.
func (e *evidence) diagnosePods(db *profile.Database) []report.Finding {
	var findings []report.Finding
	affected := map[report.Finding][]string{}
	for _, pod := range e.podsOf(db) {
		if e.belongsToChild(db, pod) {
			continue
		}
		for _, f := range tidy(e.placement(pod), e.mounts(db, pod), e.pulls(db, pod), containers(pod)) {
			if affected[f] == nil {
				findings = append(findings, f)
			}
			affected[f] = append(affected[f], pod.Name)
		}
	}
	for i, f := range findings {
		noun := "Pod"
		if len(affected[f]) > 1 {
			noun = "Pods"
		}
		findings[i].Message = fmt.Sprintf("%s %s: %s", noun, finding.List(affected[f]), f.Message)
	}
	return findings
}

// belongsToChild reports whether the pod is reported under a datacenter that the database made.
func (e *evidence) belongsToChild(db *profile.Database, pod *corev1.Pod) bool {
	for _, c := range e.cases {
		if selects(c.Database, pod.Labels) && c.Database.LocalParent() == db.ID() {
			return true
		}
	}
	return false
}

// placement explains a pod that has no node.
func (e *evidence) placement(pod *corev1.Pod) []report.Finding {
	var unscheduled *corev1.PodCondition
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			unscheduled = &c
		}
	}
	var findings []report.Finding
	for _, volume := range pod.Spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil && pod.Status.Phase == corev1.PodPending {
			findings = append(findings, e.volume(claim.ClaimName, unscheduled != nil)...)
		}
	}
	if unscheduled == nil {
		return findings
	}
	cause := cmp.Or(unscheduled.Message, unscheduled.Reason)
	if report.Any(findings, report.Error) && containsAny(cause, "PersistentVolumeClaim", "persistentvolumeclaim") {
		return findings
	}
	const fix = "add nodes, or ask less in the database's resources, affinity and tolerations"
	return append(findings, report.Errorf(reasonUnschedulable, "no node can take it: %s; %s", excerpt(cause), fix))
}

func (e *evidence) volume(name string, unschedulable bool) []report.Finding {
	at := slices.IndexFunc(e.volumes, func(v corev1.PersistentVolumeClaim) bool { return v.Name == name })
	switch {
	case !e.knows(theVolumes) || at >= 0 && e.volumes[at].Status.Phase == corev1.ClaimBound:
		return nil
	case at < 0:
		return one(report.Error, reasonUnboundVolume,
			"the PersistentVolumeClaim %s does not exist; restore it, or delete the pod to have an empty one made",
			name)
	}
	claim := &e.volumes[at]
	cause := ""
	if events := e.events[claim.UID]; len(events) > 0 {
		if events[0].Reason == "WaitForFirstConsumer" || events[0].Reason == "WaitForPodScheduled" {
			// The claim waits for the pod, so it is not the cause.
			return nil
		}
		cause = ": " + excerpt(events[0].Message)
	}
	severity := report.Error
	if !unschedulable && len(e.events.messages(claim, "ProvisioningFailed", "FailedBinding")) == 0 {
		severity = report.Warning
	}
	fix := "name a StorageClass in the database's spec, or make one the default"
	if class := claim.Spec.StorageClassName; class != nil && *class != "" {
		fix = "check that the StorageClass " + *class + " exists and that its provisioner is running"
	}
	return one(severity, reasonUnboundVolume, "the PersistentVolumeClaim %s is not bound%s; %s", name, cause, fix)
}

// mounts explains FailedMount. An event outlives its cause, so the Secret is looked for again.
func (e *evidence) mounts(db *profile.Database, pod *corev1.Pod) []report.Finding {
	var findings []report.Finding
	for _, name := range e.events.unmounted(pod) {
		const own = "is the operator's own to make"
		severity, reason := report.Error, reasonFailedMount
		if db.OwnedByOperator(name) {
			reason = reasonOperatorSecret
		}
		exists := e.Secrets[name] != nil
		if exists {
			severity = report.Note
		}
		var state string
		switch {
		case exists && db.OwnedByOperator(name):
			state = own + " and which it has made since; the kubelet tries again by itself"
		case exists:
			state = "exists by now; the kubelet tries again by itself"
		case db.OwnedByOperator(name):
			state = own + ". It may come a moment after the pod; do not create it or list it in a SecretSet, " +
				"and if this lasts, mend the other findings and then read the operator's log"
		case len(e.Claims[name]) > 0:
			state = "does not exist; " + e.Claims[name][0].String() + " is to write it, so look there"
		default:
			state = "does not exist; create it, or correct the name in " + db.String()
		}
		findings = append(findings,
			report.New(severity, reason, "FailedMount on Secret %s/%s, which %s", e.name, name, state))
	}
	messages := e.events.messages(pod, "FailedMount", "FailedAttachVolume")
	otherFailure := len(messages) > 0 && !secretNotFound.MatchString(messages[0])
	if otherFailure && isMounting(pod) && !report.Any(findings, report.Error) {
		findings = append(findings, report.Errorf(reasonFailedMount,
			"a volume cannot be mounted: %s; provide what it lacks", excerpt(messages[0])))
	}
	return findings
}

// isMounting is false once the kubelet has got as far as the containers, when every volume is mounted.
func isMounting(pod *corev1.Pod) bool {
	for _, status := range statuses(pod) {
		if w := status.State.Waiting; w == nil || (w.Reason != "ContainerCreating" && w.Reason != "PodInitializing") {
			return false
		}
	}
	return pod.Status.Phase == corev1.PodPending
}

// containers leaves out what a container printed, since that may contain secrets.
func containers(pod *corev1.Pod) []report.Finding {
	var findings []report.Finding
	for _, status := range statuses(pod) {
		switch waiting := status.State.Waiting; {
		case waiting == nil:
		case waiting.Reason == "CreateContainerConfigError":
			findings = append(findings, report.Errorf(reasonContainerFailed,
				"container %s cannot be created: %s; provide what it lacks, or correct the database's spec",
				status.Name, excerpt(waiting.Message)))
		case waiting.Reason == "CrashLoopBackOff":
			last := ""
			if end := status.LastTerminationState.Terminated; end != nil {
				last = fmt.Sprintf(" (%s, exit code %d)", end.Reason, end.ExitCode)
			}
			findings = append(findings, report.Errorf(reasonContainerFailed,
				"container %s keeps ending%s; read its log with kubectl logs --previous", status.Name, last))
		}
	}
	return findings
}

func statuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}
