package workloads

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/porthole-dev/porthole/services/agent/internal/kube/kubetest"
)

func TestAPodsDigestsGoToItsWorkload(t *testing.T) {
	for owner, want := range map[string]string{
		"apps/v1, kind: ReplicaSet, name: api-v2-5d4f":     "deployment.shop.api-v2",
		"apps/v1, kind: ReplicaSet, name: canary-77c9":     "rollout.shop.canary",
		"apps/v1, kind: ReplicaSet, name: bare":            "",
		"apps/v1, kind: StatefulSet, name: db":             "statefulset.shop.db",
		"apps.example.com/v1, kind: StatefulSet, name: db": "",
		"batch/v1, kind: Job, name: report-2-29000000":     "cronjob.shop.report-2",
		"batch/v1, kind: Job, name: migrate-2":             "",
	} {
		got := runningIn(kubetest.As[corev1.Pod](t, `
metadata:
  namespace: shop
  labels: {pod-template-hash: 5d4f, rollouts-pod-template-hash: 77c9}
  ownerReferences: [{controller: true, apiVersion: `+owner+`}]
status:
  containerStatuses: [{imageID: "docker-pullable://api@sha256:aa"}, {imageID: ""}]
  initContainerStatuses: [{imageID: "done@sha256:bb", state: {terminated: {}}}, {imageID: "proxy@sha256:cc", state: {running: {}}}]`))
		if got != (running{want, "api@sha256:aa proxy@sha256:cc"}) {
			t.Errorf("%s: %v", owner, got)
		}
	}
}

func TestAFinishedPodRunsNothing(t *testing.T) {
	for phase, want := range map[string]string{"Pending": "api@sha256:aa", "Running": "api@sha256:aa", "Succeeded": "", "Failed": ""} {
		pod := kubetest.As[corev1.Pod](t, `status: {phase: `+phase+`, containerStatuses: [{imageID: "api@sha256:aa"}]}`)
		if got := runningIn(pod).digests; got != want {
			t.Errorf("a pod that is %s runs %q, want %q", phase, got, want)
		}
	}
}
