package store

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/porthole-dev/porthole/services/eventstimeline/internal/event"
)

// stint is how many rows are read before indexing gives way. That is a few milliseconds, where a busy cluster's hour takes seconds.
const stint = 500

// indexer makes the words of one hour after another.
type indexer struct {
	db      *pgxpool.Pool
	giveWay func(_ context.Context, took time.Duration)
	rested  time.Time
}

type clusterHour struct {
	Client, Cluster string
	Start           time.Time
}

// IndexWords makes the words and the counts by reason of the hours that are over and have none. Until then a search
// reads all of an hour's rows. The hour of every cluster ends at once, so it gives way often, and takes them in a
// random order, by which replicas share the work.
func IndexWords(ctx context.Context, db *pgxpool.Pool, now time.Time, giveWay func(_ context.Context, took time.Duration)) error {
	rows, _ := db.Query(ctx, `
		SELECT client_id, cluster_id, hour FROM hours WHERE words IS NULL AND hour < $1 AND last_seq < $2
		GROUP BY 1, 2, 3 ORDER BY random()`, now.Truncate(time.Hour), now.UnixMicro())
	hours, err := pgx.CollectRows(rows, pgx.RowToStructByPos[clusterHour])
	x := &indexer{db: db, giveWay: giveWay, rested: time.Now()}
	for i := 0; i < len(hours) && err == nil; i++ {
		err = x.index(ctx, hours[i])
		x.rest(ctx)
	}
	return err
}

func (x *indexer) rest(ctx context.Context) {
	x.giveWay(ctx, time.Since(x.rested))
	x.rested = time.Now()
}

func (x *indexer) index(ctx context.Context, h clusterHour) error {
	var namespaces []string
	var seqs []int64
	err := x.db.QueryRow(ctx, `
		SELECT array_agg(namespace), array_agg(last_seq) FROM hours
		WHERE client_id = $1 AND cluster_id = $2 AND hour = $3 AND words IS NULL`, h.Client, h.Cluster, h.Start).Scan(&namespaces, &seqs)
	if err != nil || namespaces == nil { // Another replica has done it.
		return err
	}
	found, reasons, err := x.digest(ctx, h, namespaces)
	if err != nil {
		return err
	}
	// An hour that has gained a row meanwhile has another last_seq, and waits for the next round. So does one that ingest has locked.
	_, err = x.db.Exec(ctx, `
		UPDATE hours SET words = ($6::text[])[array_position($4::text[], namespace)], reasons = $7::jsonb -> namespace
		WHERE client_id = $1 AND cluster_id = $2 AND hour = $3 AND namespace IN (
			SELECT namespace FROM hours WHERE client_id = $1 AND cluster_id = $2 AND hour = $3
			AND last_seq = ($5::bigint[])[array_position($4::text[], namespace)] FOR UPDATE SKIP LOCKED)`,
		h.Client, h.Cluster, h.Start, namespaces, seqs, found, reasons)
	return err
}

// byReason is stored as JSON.
type byReason map[string]event.Counts

// digest returns each namespace's words, with a space before and after every one, and its counts.
func (x *indexer) digest(ctx context.Context, h clusterHour, namespaces []string) ([]string, map[string]byReason, error) {
	sets, reasons := map[string]map[string]bool{}, map[string]byReason{}
	for _, namespace := range namespaces {
		sets[namespace], reasons[namespace] = map[string]bool{}, byReason{}
	}
	rows, _ := x.db.Query(ctx, `
		SELECT namespace, type, reason, grew, concat_ws(' ', type, reason, object_kind, object_name, node, message) FROM observations
		WHERE client_id = $1 AND cluster_id = $2 AND last_seen >= $3 AND last_seen < $3 + interval '1 hour' AND namespace = ANY($4)`,
		h.Client, h.Cluster, h.Start, namespaces)
	var namespace, eventType, reason, text string
	var grew, read int64
	_, err := pgx.ForEachRow(rows, []any{&namespace, &eventType, &reason, &grew, &text}, func() error {
		reason = fold(reason)
		counts := reasons[namespace][reason]
		counts.Add(eventType, grew)
		reasons[namespace][reason] = counts
		set := sets[namespace]
		for term := range terms(text) {
			if !set[term] {
				set[strings.Clone(term)] = true // A term would keep all of its text.
			}
		}
		if read++; read%stint == 0 {
			x.rest(ctx)
		}
		return nil
	})
	joined := make([]string, len(namespaces))
	for i, namespace := range namespaces {
		joined[i] = " " + strings.Join(slices.Collect(maps.Keys(sets[namespace])), " ") + " "
	}
	return joined, reasons, err
}
