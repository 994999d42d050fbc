-- +goose Up

-- A cluster has one client. A planner that takes the two for independent expects too few rows, and sorts all of a
-- cluster's to find one page.
CREATE STATISTICS changes_tenant (dependencies) ON client_id, cluster_id FROM changes;
CREATE STATISTICS related_changes_tenant (dependencies) ON client_id, cluster_id FROM related_changes;
CREATE STATISTICS objects_tenant (dependencies) ON client_id, cluster_id FROM objects;
ANALYZE changes, related_changes, objects;
