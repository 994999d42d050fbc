package testbed

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/porthole-dev/porthole/pkg/database"
)

// Plans is a migrated database that can tell how it ran a query.
type Plans struct {
	DB  *pgxpool.Pool
	t   testing.TB
	ran []pgx.TraceQueryStartData
}

// NewPlans applies a set of migrations to a new database.
func NewPlans(t testing.TB, migrations string) *Plans {
	t.Helper()
	plain, err := database.Open(t.Context(), Database(t), "public")
	Check(t, err)
	defer plain.Close()
	Check(t, database.Migrate(t.Context(), plain, "public", migrations))
	p, config := &Plans{t: t}, plain.Config()
	config.ConnConfig.Tracer = p
	p.DB, err = pgxpool.NewWithConfig(t.Context(), config)
	Check(t, err)
	t.Cleanup(p.DB.Close)
	return p
}

// Fill runs some SQL, and then analyzes the tables.
func (p *Plans) Fill(sql string) {
	p.t.Helper()
	_, err := p.DB.Exec(p.t.Context(), sql+"; ANALYZE")
	Check(p.t, err)
}

// TraceQueryStart implements pgx.QueryTracer.
func (p *Plans) TraceQueryStart(ctx context.Context, _ *pgx.Conn, query pgx.TraceQueryStartData) context.Context {
	p.ran = append(p.ran, query)
	return ctx
}

// TraceQueryEnd implements pgx.QueryTracer.
func (*Plans) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

// TraceBatchStart implements pgx.BatchTracer.
func (*Plans) TraceBatchStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceBatchStartData) context.Context {
	return ctx
}

// TraceBatchQuery implements pgx.BatchTracer.
func (p *Plans) TraceBatchQuery(_ context.Context, _ *pgx.Conn, query pgx.TraceBatchQueryData) {
	if query.CommandTag.Select() {
		p.ran = append(p.ran, pgx.TraceQueryStartData{SQL: query.SQL, Args: query.Args})
	}
}

// TraceBatchEnd implements pgx.BatchTracer.
func (*Plans) TraceBatchEnd(context.Context, *pgx.Conn, pgx.TraceBatchEndData) {}

var rowsRead = regexp.MustCompile(`(?:actual rows=|Removed by [\w ]+: )(\d+)`)

// WantFewRows fails if a step in the plan of any query that read makes has over so many rows, or if none has any.
func (p *Plans) WantFewRows(name string, allowed int, read func() error) {
	p.t.Helper()
	p.ran = nil
	Check(p.t, read())
	var plans []string
	var again pgx.Batch // As one, so that a setting holds for what follows it.
	for _, query := range p.ran {
		again.Queue("EXPLAIN (ANALYZE, TIMING OFF) "+query.SQL, query.Args...).Query(func(rows pgx.Rows) (err error) {
			plans, err = pgx.AppendRows(plans, rows, pgx.RowTo[string])
			return err
		})
	}
	Check(p.t, p.DB.SendBatch(p.t.Context(), &again).Close())
	plan, most := strings.Join(plans, "\n"), 0
	for _, match := range rowsRead.FindAllStringSubmatch(plan, -1) {
		n, _ := strconv.Atoi(match[1])
		most = max(most, n)
	}
	if most == 0 || most > allowed {
		p.t.Errorf("%s: a step reads %d rows, want 1 to %d:\n%s", name, most, allowed, plan)
	}
}
