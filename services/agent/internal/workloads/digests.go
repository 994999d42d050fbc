package workloads

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	agentv1 "github.com/porthole-dev/porthole/pkg/api/agent/v1"
	"github.com/porthole-dev/porthole/pkg/excerpt"
	"github.com/porthole-dev/porthole/pkg/kinds"
	"github.com/porthole-dev/porthole/services/agent/internal/follow"
	"github.com/porthole-dev/porthole/services/agent/internal/uplink"
)

// scheduledJob is how a CronJob names its Jobs: by the minute since 1970.
var scheduledJob = regexp.MustCompile(`^(.+)-\d{8,}$`)

// podFollowers watch the pods apart from the events stream, so that neither service can hold the other up for long.
func podFollowers(cluster follow.Cluster, outbox *uplink.Outbox) []*follow.Follower {
	return cluster.Followers(cluster.Pods(), func(scope *agentv1.Scope) follow.Observer {
		return &digests{Feed: uplink.Feed{Outbox: outbox, Scope: scope}}
	})
}

// running is what one pod runs. The pods of a workload mostly share one.
type running struct{ workloadID, digests string }

// digests sends the images that a workload's pods run, whenever the set changes.
type digests struct {
	uplink.Feed
	pods map[types.UID]unique.Handle[running]
	// counts holds, by workload and digest, how many pods run it.
	counts map[string]map[string]int
}

func (d *digests) ListingBegins(ctx context.Context) error {
	d.pods, d.counts = map[types.UID]unique.Handle[running]{}, map[string]map[string]int{}
	return d.Feed.ListingBegins(ctx)
}

func (d *digests) ListingEnds(ctx context.Context, served bool) error {
	for id := range d.counts {
		if err := d.send(ctx, follow.Sighting{Listed: true}, id); err != nil {
			return err
		}
	}
	return d.Feed.ListingEnds(ctx, served)
}

func (d *digests) Saw(ctx context.Context, seen follow.Sighting) error {
	uid, changed := seen.Object.GetUID(), map[string]bool{}
	was, known := d.pods[uid]
	delete(d.pods, uid)
	if now := runningIn(seen.Object.(*corev1.Pod)); !seen.Deleted && now.workloadID != "" && now.digests != "" {
		d.pods[uid] = unique.Make(now)
		d.count(now, 1, changed)
	}
	if known {
		d.count(was.Value(), -1, changed)
	}
	if seen.Listed {
		return nil
	}
	for id := range changed {
		if err := d.send(ctx, seen, id); err != nil {
			return err
		}
	}
	return nil
}

func (d *digests) count(pod running, by int, changed map[string]bool) {
	counts := d.counts[pod.workloadID]
	if counts == nil {
		counts = map[string]int{}
		d.counts[pod.workloadID] = counts
	}
	for digest := range strings.FieldsSeq(pod.digests) {
		before := counts[digest]
		if counts[digest] += by; before == 0 || counts[digest] == 0 {
			changed[pod.workloadID] = true
		}
	}
	if maps.DeleteFunc(counts, func(_ string, pods int) bool { return pods == 0 }); len(counts) == 0 {
		delete(d.counts, pod.workloadID)
	}
}

func (d *digests) send(ctx context.Context, seen follow.Sighting, workloadID string) error {
	images := &agentv1.RunningImages{WorkloadId: workloadID, Digests: slices.Sorted(maps.Keys(d.counts[workloadID]))}
	return d.Add(ctx, seen, &agentv1.Item{Body: &agentv1.Item_RunningImages{RunningImages: images}})
}

// runningIn counts a container that is waiting to restart, and of the init containers those that still run.
func runningIn(pod *corev1.Pod) running {
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return running{}
	}
	sidecars := slices.DeleteFunc(slices.Clone(pod.Status.InitContainerStatuses), func(c corev1.ContainerStatus) bool { return c.State.Running == nil })
	var all []string
	for _, container := range slices.Concat(pod.Status.ContainerStatuses, sidecars) {
		if id := excerpt.Of(container.ImageID, excerpt.Name); id != "" {
			scheme, rest, _ := strings.Cut(id, "://") // As in docker-pullable://.
			all = append(all, cmp.Or(rest, scheme))
		}
	}
	return running{workloadOf(pod), strings.Join(all, " ")}
}

// workloadOf goes by the names that controllers give to ReplicaSets and Jobs, which spares a watch of each.
func workloadOf(pod metav1.Object) string {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return ""
	}
	w := kinds.Workload{Namespace: pod.GetNamespace(), Name: owner.Name}
	w.Kind, _ = kinds.Readable.Exact(schema.FromAPIVersionAndKind(owner.APIVersion, "").Group, owner.Kind)
	if job := scheduledJob.FindStringSubmatch(owner.Name); job != nil && w.Kind == kinds.Job {
		w.Kind, w.Name = kinds.CronJob, job[1]
	}
	for label, kind := range map[string]kinds.Kind{"pod-template-hash": kinds.Deployment, "rollouts-pod-template-hash": kinds.Rollout} {
		if name, cut := strings.CutSuffix(owner.Name, "-"+pod.GetLabels()[label]); cut && w.Kind == kinds.ReplicaSet {
			w.Kind, w.Name = kind, name
		}
	}
	if !kinds.Workloads.Has(w.Kind) {
		return ""
	}
	return w.ID()
}
