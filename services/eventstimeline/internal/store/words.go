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

// words splits text at all but ASCII letters and digits, and lowers it. If one text is in another, then each of
// its words is in one of the other's.
func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
}

// joints returns the letters on both sides of each break between words, such as "led-ima" for "pulled image". They
// rule out an hour that has a phrase's words only apart. Those with a digit are mostly of generated names, and left out.
func joints(words []string) (all []string) {
	const edge = 3
	for i := 1; i < len(words); i++ {
		if left, right := words[i-1], words[i]; len(left) >= edge && len(right) >= edge {
			if joint := left[len(left)-edge:] + "-" + right[:edge]; !strings.ContainsAny(joint, "0123456789") {
				all = append(all, joint)
			}
		}
	}
	return all
}

// terms are what an hour keeps of a text.
func terms(text string) []string {
	all := words(text)
	return append(all, joints(all)...)
}

// patterns returns what an hour's words must all be LIKE to hold a match, or nil if any hour may.
func patterns(f event.Filter) []string {
	var all []string
	for _, word := range terms(f.Text) {
		all = append(all, "%"+word+"%")
	}
	exact := []string{f.Kind, f.Name, f.Node, f.Reason}
	if f.Type != "Normal" {
		exact = append(exact, f.Type)
	}
	for _, word := range words(strings.Join(exact, " ")) {
		all = append(all, "% "+word+" %")
	}
	return all
}

type clusterHour struct {
	Client, Cluster string
	Start           time.Time
}

// IndexWords makes the words and the counts by reason of the hours that are over and have none. Until then a search
// reads all of an hour's rows. The hour of every cluster ends at once, so it gives way after each, and takes them in
// a random order, by which replicas share the work.
func IndexWords(ctx context.Context, db *pgxpool.Pool, now time.Time, giveWay func(_ context.Context, took time.Duration)) error {
	rows, _ := db.Query(ctx, `
		SELECT client_id, cluster_id, hour FROM hours WHERE words IS NULL AND hour < $1 AND last_seq < $2
		GROUP BY 1, 2, 3 ORDER BY random()`, now.Truncate(time.Hour), now.UnixMicro())
	hours, err := pgx.CollectRows(rows, pgx.RowToStructByPos[clusterHour])
	for i := 0; i < len(hours) && err == nil; i++ {
		began := time.Now()
		err = indexHour(ctx, db, hours[i])
		giveWay(ctx, time.Since(began))
	}
	return err
}

func indexHour(ctx context.Context, db *pgxpool.Pool, h clusterHour) error {
	var namespaces []string
	var seqs []int64
	err := db.QueryRow(ctx, `
		SELECT array_agg(namespace), array_agg(last_seq) FROM hours
		WHERE client_id = $1 AND cluster_id = $2 AND hour = $3 AND words IS NULL`, h.Client, h.Cluster, h.Start).Scan(&namespaces, &seqs)
	if err != nil || namespaces == nil { // Another replica has done it.
		return err
	}
	found, reasons, err := digest(ctx, db, h, namespaces)
	if err != nil {
		return err
	}
	// An hour that has gained a row meanwhile has another last_seq, and waits for the next round. So does one that ingest has locked.
	_, err = db.Exec(ctx, `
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
func digest(ctx context.Context, db *pgxpool.Pool, h clusterHour, namespaces []string) ([]string, map[string]byReason, error) {
	sets, reasons := map[string]map[string]bool{}, map[string]byReason{}
	for _, namespace := range namespaces {
		sets[namespace], reasons[namespace] = map[string]bool{}, byReason{}
	}
	rows, _ := db.Query(ctx, `
		SELECT namespace, type, reason, grew, concat_ws(' ', type, reason, object_kind, object_name, node, message) FROM observations
		WHERE client_id = $1 AND cluster_id = $2 AND last_seen >= $3 AND last_seen < $3 + interval '1 hour' AND namespace = ANY($4)`,
		h.Client, h.Cluster, h.Start, namespaces)
	var namespace, eventType, reason, text string
	var grew int64
	_, err := pgx.ForEachRow(rows, []any{&namespace, &eventType, &reason, &grew, &text}, func() error {
		reason = fold(reason)
		counts := reasons[namespace][reason]
		counts.Add(eventType, grew)
		reasons[namespace][reason] = counts
		for _, word := range terms(text) {
			sets[namespace][word] = true
		}
		return nil
	})
	joined := make([]string, len(namespaces))
	for i, namespace := range namespaces {
		joined[i] = " " + strings.Join(slices.Collect(maps.Keys(sets[namespace])), " ") + " "
	}
	return joined, reasons, err
}
