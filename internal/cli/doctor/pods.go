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

// podsOf leaves out pods that are done or going.
func (e *evidence) podsOf(db *profile.Database) []*corev1.Pod {
	var pods []*corev1.Pod
	for i := range e.pods {
		if pod := &e.pods[i]; selects(db, pod.Labels) && pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodSucceeded {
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

// belongsToChild reports whether the pod is told of under a datacenter that the database made.
func (e *evidence) belongsToChild(db *profile.Database, pod *corev1.Pod) bool {
	for _, c := range e.cases {
		if selects(c.Database, pod.Labels) && c.Database.LocalParent() == db.String() {
			return true
		}
	}
	return false
}

// placement explains a pod that has no node.
func (e *evidence) placement(pod *corev1.Pod) []report.Finding {
	at := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse
	})
	var findings []report.Finding
	for _, volume := range pod.Spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil && pod.Status.Phase == corev1.PodPending {
			findings = append(findings, e.volume(claim.ClaimName, at >= 0)...)
		}
	}
	if at < 0 || report.Any(findings, report.Error) && containsAny(pod.Status.Conditions[at].Message, "PersistentVolumeClaim", "persistentvolumeclaim") {
		return findings
	}
	condition := pod.Status.Conditions[at]
	return append(findings, report.New(report.Error, reasonUnschedulable,
		"no node can take it: %s; add nodes, or ask less in the database's resources, affinity and tolerations", excerpt(cmp.Or(condition.Message, condition.Reason))))
}

func (e *evidence) volume(name string, unschedulable bool) []report.Finding {
	at := slices.IndexFunc(e.volumes, func(v corev1.PersistentVolumeClaim) bool { return v.Name == name })
	switch {
	case !e.knows(theVolumes) || at >= 0 && e.volumes[at].Status.Phase == corev1.ClaimBound:
		return nil
	case at < 0:
		return []report.Finding{report.New(report.Error, reasonUnboundVolume, "the PersistentVolumeClaim %s does not exist; restore it, or delete the pod to have an empty one made", name)}
	}
	claim := &e.volumes[at]
	severity, cause := report.Error, ""
	if events := e.events[claim.UID]; len(events) > 0 {
		if events[0].Reason == "WaitForFirstConsumer" || events[0].Reason == "WaitForPodScheduled" {
			// It waits for the pod, and not the pod for it.
			return nil
		}
		cause = ": " + excerpt(events[0].Message)
	}
	if !unschedulable && len(e.events.messages(claim, "ProvisioningFailed", "FailedBinding")) == 0 {
		severity = report.Warning
	}
	fix := "name a StorageClass in the database's spec, or make one the default"
	if class := claim.Spec.StorageClassName; class != nil && *class != "" {
		fix = "check that the StorageClass " + *class + " exists and that its provisioner is running"
	}
	return []report.Finding{report.New(severity, reasonUnboundVolume, "the PersistentVolumeClaim %s is not bound%s; %s", name, cause, fix)}
}

// mounts explains FailedMount. An event outlives its cause, so the Secret is looked for again.
func (e *evidence) mounts(db *profile.Database, pod *corev1.Pod) []report.Finding {
	var findings []report.Finding
	add := func(severity report.Severity, reason, format string, args ...any) {
		findings = append(findings, report.New(severity, reason, format, args...))
	}
	for _, name := range e.events.unmounted(pod) {
		const own = "FailedMount on Secret %s/%s, which is the operator's own to make"
		switch exists := e.Secrets[name] != nil; {
		case exists && db.OwnedByOperator(name):
			add(report.Note, reasonOperatorSecret, own+" and which it has made since; the kubelet tries again by itself", e.name, name)
		case exists:
			add(report.Note, reasonFailedMount, "FailedMount on Secret %s/%s, which exists by now; the kubelet tries again by itself", e.name, name)
		case db.OwnedByOperator(name):
			add(report.Error, reasonOperatorSecret, own+". It may come a moment after the pod; do not create it or list it in a SecretSet, "+
				"and if this lasts, mend the other findings and then read the operator's log", e.name, name)
		default:
			fix := "create it, or correct the name in " + db.String()
			if claims := e.Claims[name]; len(claims) > 0 {
				fix = claims[0].String() + " is to write it, so look there"
			}
			add(report.Error, reasonFailedMount, "FailedMount on Secret %s/%s, which does not exist; %s", e.name, name, fix)
		}
	}
	// Once the kubelet has got as far as the containers, every volume is mounted.
	mounting := pod.Status.Phase == corev1.PodPending && !slices.ContainsFunc(statuses(pod), func(s corev1.ContainerStatus) bool {
		return s.State.Waiting == nil || !slices.Contains([]string{"ContainerCreating", "PodInitializing"}, s.State.Waiting.Reason)
	})
	if messages := e.events.messages(pod, "FailedMount", "FailedAttachVolume"); mounting && len(messages) > 0 && !report.Any(findings, report.Error) && !secretNotFound.MatchString(messages[0]) {
		add(report.Error, reasonFailedMount, "a volume cannot be mounted: %s; provide what it lacks", excerpt(messages[0]))
	}
	return findings
}

// containers leaves out what a container printed, since that may hold anything.
func containers(pod *corev1.Pod) []report.Finding {
	var findings []report.Finding
	for _, status := range statuses(pod) {
		switch waiting := status.State.Waiting; {
		case waiting == nil:
		case waiting.Reason == "CreateContainerConfigError":
			findings = append(findings, report.New(report.Error, reasonContainerFailed,
				"container %s cannot be created: %s; provide what it lacks, or correct the database's spec", status.Name, excerpt(waiting.Message)))
		case waiting.Reason == "CrashLoopBackOff":
			last := ""
			if end := status.LastTerminationState.Terminated; end != nil {
				last = fmt.Sprintf(" (%s, exit code %d)", end.Reason, end.ExitCode)
			}
			findings = append(findings, report.New(report.Error, reasonContainerFailed,
				"container %s keeps ending%s; read its log with kubectl logs --previous", status.Name, last))
		}
	}
	return findings
}

func statuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}
