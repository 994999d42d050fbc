package survey

import (
	"context"
	"slices"
	"strings"

	attentionv1 "github.com/porthole-dev/porthole/pkg/api/attention/v1"
	driftv1 "github.com/porthole-dev/porthole/pkg/api/drift/v1"
	"github.com/porthole-dev/porthole/pkg/gitops"
	"github.com/porthole-dev/porthole/pkg/kinds"
)

// Attention tallies the Applications and Flux objects that are in trouble.
func (s *Survey) Attention(ctx context.Context) (*attentionv1.Attention, error) {
	argo, err := s.Applications(ctx)
	if err != nil {
		return nil, err
	}
	flux, err := s.FluxObjects(ctx)
	if err != nil {
		return nil, err
	}
	applications := &attentionv1.Tally{
		Kind:       "application",
		Incomplete: len(argo.GetGaps()) > 0 || !gitops.Describes(argo.GetReport().GetState()) || argo.GetReport().GetApplicationsTruncated(),
	}
	for _, app := range argo.GetApplications() {
		// A hub's Application is the concern of the cluster that it deploys to.
		if to := app.GetDestinationCluster(); to == nil || to.GetId() == s.here.ID {
			applications.Concerns = append(applications.Concerns, applicationConcern(app)...)
		}
	}
	objects := &attentionv1.Tally{Kind: "flux", Incomplete: len(flux.GetGaps()) > 0 || !gitops.Describes(flux.GetReport().GetState()) || flux.GetReport().GetObjectsTruncated()}
	for _, object := range flux.GetObjects() {
		objects.Concerns = append(objects.Concerns, fluxConcern(object)...)
	}
	found := &attentionv1.Attention{Tallies: []*attentionv1.Tally{applications, objects}, Gaps: slices.Concat(argo.GetGaps(), flux.GetGaps())}
	if applications.GetIncomplete() || objects.GetIncomplete() {
		found.Notes = slices.Concat(argo.GetNotes(), flux.GetNotes())
	}
	return found, nil
}

func applicationConcern(app *driftv1.Application) []*attentionv1.Concern {
	troubled := func(status string) bool { return status == "OutOfSync" || status == "Degraded" || status == "Missing" }
	statuses := slices.DeleteFunc([]string{app.GetSyncStatus(), app.GetHealthStatus()}, func(status string) bool { return !troubled(status) })
	if len(statuses) == 0 {
		return nil
	}
	concern := &attentionv1.Concern{Namespace: app.GetNamespace(), Name: app.GetName(), Summary: "Argo CD reports it " + strings.Join(statuses, " and ")}
	rows := slices.DeleteFunc(slices.Clone(app.GetResources()), func(r *driftv1.Resource) bool { return !troubled(r.GetSyncStatus()) && !troubled(r.GetHealthStatus()) })
	if len(rows) == 1 && app.GetDestinationCluster() != nil {
		kind, _ := kinds.Workloads.Exact(rows[0].GetGroup(), rows[0].GetKind())
		concern.WorkloadId = kinds.Workload{Kind: kind, Namespace: rows[0].GetNamespace(), Name: rows[0].GetName()}.ID()
	}
	return []*attentionv1.Concern{concern}
}

func fluxConcern(object *driftv1.FluxObject) []*attentionv1.Concern {
	concern := &attentionv1.Concern{Namespace: object.GetNamespace(), Name: object.GetName()}
	switch {
	case object.GetReady() == "False":
		concern.Summary = strings.TrimSuffix("The "+object.GetKind()+" is not ready: "+object.GetReason(), ": ")
	case object.GetDrifted() == "True":
		concern.Summary = "Flux reports that the " + object.GetKind() + " has drifted"
	default:
		return nil
	}
	return []*attentionv1.Concern{concern}
}
