package webhook

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/porthole-dev/porthole/pkg/kinds"
)

// child is how some kinds of workload name an object that they make.
type child struct {
	label   string
	pattern *regexp.Regexp
	of      kinds.Set
}

var (
	replicated = kinds.Set{kinds.Deployment, kinds.Rollout}
	children   = []child{
		{"replicaset", regexp.MustCompile(`^(.+)-[a-z0-9]+$`), replicated},
		{"job_name", regexp.MustCompile(`^(.+)-\d+$`), kinds.Set{kinds.CronJob}},
		{"pod", regexp.MustCompile(`^(.+)-\d+$`), kinds.Set{kinds.StatefulSet}},
		{"pod", regexp.MustCompile(`^(.+)-\d{8,}-[a-z0-9]{5}$`), kinds.Set{kinds.CronJob}},
		{"pod", regexp.MustCompile(`^(.+)-[a-z0-9]{5}$`), kinds.Set{kinds.DaemonSet}},
		{"pod", regexp.MustCompile(`^(.+)-[a-z0-9]{5,10}-[a-z0-9]{5}$`), replicated},
		// A name of 63 characters was cut, and lost the hyphen before its end.
		{"pod", regexp.MustCompile(`^(.{47,57})-` + kinds.GeneratedLetter + `{5,15}$`), replicated},
	}
)

// candidates returns the ids of the workloads that an alert's labels could mean, likeliest first.
func candidates(namespace string, labels map[string]string) []string {
	var ids []string
	add := func(name string, of ...kinds.Kind) {
		for _, kind := range of {
			if kinds.ValidName(name) {
				ids = append(ids, kinds.Workload{Kind: kind, Namespace: namespace, Name: name}.ID())
			}
		}
	}
	for _, kind := range kinds.Workloads {
		add(labels[strings.ToLower(kind.Name)], kind)
	}
	if kind, known := kinds.Workloads.Find(labels["workload_type"]); known {
		add(labels["workload"], kind)
	} else {
		add(labels["workload"], kinds.Workloads...)
	}
	if len(ids) > 0 {
		return ids
	}
	subjects := map[string]string{"replicaset": labels["replicaset"], "job_name": labels["job_name"], "pod": podOf(labels)}
	for _, c := range children {
		if match := c.pattern.FindStringSubmatch(subjects[c.label]); match != nil {
			add(match[1], c.of...)
		}
	}
	if len(ids) == 0 && subjects["pod"] == "" {
		for _, label := range []string{"app", "app_kubernetes_io_name", "service"} {
			if !isExporter(labels[label]) {
				add(labels[label], kinds.Workloads...)
			}
		}
	}
	return ids
}

// podOf passes over the pod that was scraped, where that only reports on others.
func podOf(labels map[string]string) string {
	pod := cmp.Or(labels["pod"], labels["pod_name"], labels["kubernetes_pod_name"])
	if labels["exported_pod"] != "" || labels["exported_namespace"] != "" || isExporter(pod) && !strings.Contains(labels["alertname"], "Pod") {
		return labels["exported_pod"]
	}
	return pod
}

func isExporter(name string) bool { return strings.Contains(name, "kube-state-metrics") }
