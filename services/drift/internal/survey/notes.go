package survey

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	driftv1 "github.com/porthole-dev/porthole/pkg/api/drift/v1"
	"github.com/porthole-dev/porthole/pkg/gitops"
	"github.com/porthole-dev/porthole/pkg/prose"
	"github.com/porthole-dev/porthole/services/drift/internal/destination"
	"github.com/porthole-dev/porthole/services/drift/internal/verdict"
)

// maxNamed is how many things a sentence names.
const maxNamed = 10

// notes put an answer's states, caps and counts into sentences.
type notes []string

func (n *notes) add(when bool, format string, args ...any) {
	if !when {
		return
	}
	if note := fmt.Sprintf(format, args...); !slices.Contains(*n, note) {
		*n = append(*n, note)
	}
}

// addReport tells the state of one tool's report, and what its set lacks.
func (n *notes) addReport(tool, noun, resources, state string, truncated, omitted bool, excluded int32) {
	const lastKnown = ", so any shown are the last known. "
	n.add(state == verdict.NotReported, "The cluster's agent has sent no %s report yet, so its %ss are unknown.", tool, noun)
	n.add(state == gitops.CRDAbsent, "%s is not installed on this cluster: it serves no %s.", tool, resources)
	n.add(state == gitops.Forbidden, "The agent may not list %ss"+lastKnown+"Grant it list on %s.", noun, resources)
	n.add(state == gitops.Error, "The agent could not list %ss"+lastKnown+"Its log says why.", noun)
	n.add(state == gitops.Oversize, "The %ss do not fit the broker's message limit"+lastKnown+"Raise max_payload.", noun)
	n.add(state == gitops.Unavailable, "The agent has no client to read %ss with"+lastKnown+"Its log says why.", noun)
	n.add(truncated, "The cluster has more than %d %ss, and only that many are reported.", gitops.MaxObjects, noun)
	n.add(omitted, "The workloads of the %ss were left out to fit the broker's message limit. Raise max_payload.", noun)
	n.add(excluded > 0, "Not reported, being in excluded namespaces: %s.", prose.Count(excluded, noun))
}

func (s *Survey) argoNotes(r *driftv1.Report) (n notes) {
	n.addReport("Argo CD", "Application", "applications.argoproj.io", r.GetState(), r.GetApplicationsTruncated(), r.GetResourcesOmitted(), r.GetApplicationsExcluded())
	for _, name := range r.GetInClusterNames() {
		n.add(s.place(s.here, name).Contested,
			"The agent declares %q as an in-cluster name, but that is another cluster's slug, so the declaration is void. Remove it from %s.", name, inClusterSetting)
	}
	return n
}

const inClusterSetting = "--argocd-in-cluster-names (the Helm value argocd.inClusterNames)"

func fluxNotes(r *driftv1.FluxReport) (n notes) {
	n.addReport("Flux", "Flux object", "kustomizations.kustomize.toolkit.fluxcd.io/v1 and helmreleases.helm.toolkit.fluxcd.io/v2",
		r.GetState(), r.GetObjectsTruncated(), r.GetResourcesOmitted(), r.GetObjectsExcluded())
	return n
}

func listNotes(answer *driftv1.ListApplicationsResponse, fromStaleHubs int32) (n notes) {
	var fromHubs, ambiguous int32
	var unmapped []string
	for _, app := range answer.GetApplications() {
		switch to := app.GetDestination(); {
		case !app.GetReportedHere():
			fromHubs++
		case app.GetMapping() == destination.Ambiguous:
			ambiguous++
		case app.GetMapping() == destination.Unmapped:
			unmapped = append(unmapped, strconv.Quote(cmp.Or(to.GetName(), to.GetServer())))
		}
	}
	applications := func(n int32) string { return prose.Count(n, "Application") }
	n.add(answer.GetHiddenCount() > 0, "Hidden, for deploying where you may not read: %s.", applications(answer.GetHiddenCount()))
	n.add(fromHubs > 0, "Reported by an Argo CD hub in another cluster: %s.", applications(fromHubs))
	n.add(fromStaleHubs > 0, "Shown as last known, since the hub's agent is offline or its latest report failed: %s.", applications(fromStaleHubs))
	n.add(ambiguous > 0, "Deploying to a name that more than one cluster goes by: %s.", applications(ambiguous))
	n.add(len(unmapped) > 0, "No cluster has these destinations as its slug: %s. "+mappingAdvice, prose.Some(slices.Compact(slices.Sorted(slices.Values(unmapped))), maxNamed))
	return n
}

// hubNotes tell what the reports of the hubs that deploy here lack, which the cluster's own report does not show.
func (s *Survey) hubNotes() (n notes) {
	var truncated, omitted, excluded bool
	for _, hub := range s.hubs() {
		h := s.argo[hub.ID].Header
		truncated, omitted, excluded = truncated || h.GetTruncated(), omitted || h.GetResourcesOmitted(), excluded || h.GetExcluded() > 0
	}
	n.add(truncated, "An Argo CD hub that deploys here has more than %d Applications, so some may be missing.", gitops.MaxObjects)
	n.add(excluded, "An Argo CD hub that deploys here has Applications in excluded namespaces, so some may be missing.")
	n.add(omitted, "%s", reasonNotes[verdict.HubResourcesOmitted])
	return n
}

const mappingAdvice = "Name Argo CD's clusters after their slugs or, for the one that it runs in, declare the name in " + inClusterSetting + "."

func (s *Survey) deployNotes() (n notes) {
	for tool, state := range [...]string{s.argo[s.here.ID].State, s.flux.State} {
		n.add(state != "" && !gitops.Describes(state), "The latest %s report is %q, so its newest deploys may be missing.", [...]string{"Argo CD", "Flux"}[tool], state)
	}
	var abroad, stale bool
	for _, hub := range s.hubs() {
		local := hub.Environment == s.here.Environment
		abroad, stale = abroad || !local, stale || local && !s.weigh(hub, s.argo[hub.ID]).Current()
	}
	n.add(abroad, "An Argo CD hub in another environment deploys to this cluster. Its deploys stay in that environment, and are not listed.")
	n.add(stale, "The agent of an Argo CD hub that deploys here is offline or its latest report failed, so its newest deploys may be missing.")
	return n
}
