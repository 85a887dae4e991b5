package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/cli/backup"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

// backupJob is the CronJob's pod, with a folder in place of each volume.
type backupJob struct {
	*cluster.Cluster
	args                            []string
	kubeconfig, recipients, exports string
}

// installBackup follows the guide.
func installBackup(c *cluster.Cluster, recipient string) backupJob {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	must.Do(os.CopyFS(filepath.Join(dir, "config", "backup"), os.DirFS(cluster.Path("config", "backup"))))
	overlay := filepath.Join(dir, "backup")
	must.Do(os.Mkdir(overlay, 0o700))
	must.Do(os.WriteFile(filepath.Join(overlay, "kustomization.yaml"), []byte(CodeBlocks("yaml", "docs/guides/backup.md")[0]), 0o600))
	must.Do(os.WriteFile(filepath.Join(overlay, "recipients.txt"), []byte(recipient), 0o600))
	must.Get(c.Kubectl(ctx, "", "apply", "--kustomize", overlay))

	system := NamespaceNamed(GinkgoTB(), c, "certlatch-system")
	job := &batchv1.CronJob{ObjectMeta: system.Meta("certlatch-backup")}
	system.Get(job)
	pod := job.Spec.JobTemplate.Spec.Template.Spec
	Expect(pod.Containers).To(ConsistOf(And(HaveField("Image", "registry.example.com/certlatch:v0.1.0"), HaveField("Command", BeEmpty()))))
	Eventually(system.DryRun).WithArguments(&corev1.Pod{ObjectMeta: system.Meta("restricted"), Spec: pod}).Should(Succeed())

	j := backupJob{Cluster: c, kubeconfig: must.Get(c.KubeconfigFor(ctx, system.Name, pod.ServiceAccountName))}
	folders := map[string]string{}
	for _, volume := range pod.Volumes {
		folders[volume.Name] = GinkgoT().TempDir()
		if claim := volume.PersistentVolumeClaim; claim != nil {
			system.Get(&corev1.PersistentVolumeClaim{ObjectMeta: system.Meta(claim.ClaimName)})
			j.exports = folders[volume.Name]
			continue
		}
		files := &corev1.ConfigMap{ObjectMeta: system.Meta(volume.ConfigMap.Name)}
		system.Get(files)
		for name, text := range files.Data {
			j.recipients = filepath.Join(folders[volume.Name], name)
			must.Do(os.WriteFile(j.recipients, []byte(text), 0o600))
		}
	}
	var mounts []string
	for _, mount := range pod.Containers[0].VolumeMounts {
		mounts = append(mounts, mount.MountPath, folders[mount.Name])
	}
	for _, arg := range pod.Containers[0].Args {
		j.args = append(j.args, strings.NewReplacer(mounts...).Replace(arg))
	}
	return j
}

func (j backupJob) run() *gexec.Session {
	command := j.CLI(ctx, j.args...)
	command.Env = []string{"KUBECONFIG=" + j.kubeconfig}
	return inBackground(command).Wait("1m")
}

func (j backupJob) files(kind string) []string {
	return must.Get(filepath.Glob(filepath.Join(j.exports, kind+"_*.age")))
}

// It has a cluster of its own, because other specs leave damaged stores behind.
var _ = Describe("The CronJob for backups", Label("backup"), func() {
	It("exports every store under its own account, and a failure neither counts nor destroys anything", func() {
		c, keys := StartCluster(GinkgoTB(), withoutGate, cluster.Controller()), newSafe()
		job := installBackup(c, keys.recipient)
		ns, other := plainIn(c), plainIn(c)
		isExported := func(ns namespace) bool {
			export := ns.Set("app").Status.Export
			return export != nil && export.StoreVersion == ns.Secret("app-certlatch-store").ResourceVersion
		}
		for _, ns := range []namespace{ns, other} {
			ns.runSet("app", appPassword)
			ns.expectQuiet()
		}
		for day := range 30 {
			must.Do(os.WriteFile(backup.Series{Directory: job.exports}.File(time.Now().AddDate(0, 0, -1-day)), nil, 0o600))
		}
		oldest := job.files("stores")[0]

		Expect(job.run()).To(exitWith(0, ns.Name+"/app: exported 1 Secret", other.Name+"/app: exported 1 Secret"))
		Expect(job.files("stores")).To(And(HaveLen(30), Not(ContainElement(oldest))))
		Expect(isExported(ns) && isExported(other)).To(BeTrue())

		By("writing nothing to the cluster if no store has changed")
		version := ns.Set("app").ResourceVersion
		Expect(job.run()).To(gexec.Exit(0))
		Expect(ns.Set("app").ResourceVersion).To(Equal(version))

		By("failing")
		ns.runSet("app", "secrets: [{name: app, role: password, source: Generate}, {name: added, role: password, source: Generate}]")
		Expect(ns.Set("app").Status.Export).NotTo(BeNil(), "the controller dropped the record")
		before := job.files("stores")
		must.Do(os.WriteFile(job.recipients, []byte("age1-a-typo"), 0o600))
		Expect(job.run()).To(exitWith(1, "must be an age public key"))
		must.Do(os.WriteFile(job.recipients, []byte(keys.recipient), 0o600))
		must.Do(os.Rename(job.exports, job.exports+"-unmounted"))
		Expect(job.run()).To(exitWith(1, "was not written"))
		must.Do(os.Rename(job.exports+"-unmounted", job.exports))
		other.putSecret("stray-certlatch-store", data{"store.json": []byte("{")})
		Expect(job.run()).To(exitWith(1, "stray-certlatch-store cannot be opened, so the export is incomplete"))
		Expect(job.files("stores")).To(Equal(before))
		Expect(isExported(ns)).To(BeFalse())

		By("restoring from what it has written")
		other.deleteSecrets("stray-certlatch-store")
		Expect(job.run()).To(gexec.Exit(0))
		Expect(isExported(ns)).To(BeTrue())
		files, copied := job.files("stores"), plainIn(c)
		keys.file = job.files("incomplete")[0]
		Expect(keys.restore(ns, "--to-namespace", copied.Name)).To(exitWith(1, "choose one with --namespace"))
		keys.file = files[len(files)-1]
		Expect(keys.restore(ns, "--to-namespace", copied.Name, "-n", ns.Name)).To(exitWith(0, "restored added, app"))
		copied.runSet("app", appPassword)
		Expect(copied.Data("app")).To(Equal(ns.Data("app")))

		By("having no right to change a Secret or a spec")
		asJob := must.Get(cluster.Connect(job.kubeconfig))
		set := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "certlatch.io/v1alpha1", Kind: "SecretSet"}, ObjectMeta: ns.Meta("app")}
		for _, object := range []client.Object{ns.Secret("app-certlatch-store"), set} {
			Expect(asJob.Patch(ctx, object, MergePatch("{}"), client.DryRunAll)).To(MatchError(ContainSubstring("cannot patch")))
		}

		By("only warning if it may not record")
		must.Get(c.Kubectl(ctx, "", "patch", "clusterrole/certlatch-backup", "--type=json", `--patch=[{"op": "remove", "path": "/rules/1"}]`))
		Eventually(job.run).Should(exitWith(0, "warning: the export is written, but alerts will not know"))
	})
})
