// Package database opens a service's own PostgreSQL schema and keeps it migrated.
package database

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/exaring/otelpgx"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	connectTimeout = 5 * time.Second
	// maxConns replaces pgx's one for each core, with which five services on a large machine would pass PostgreSQL's 100.
	maxConns = 8
)

// Schema returns the name of a service's schema, such as "porthole_live_read".
func Schema(service string) string { return "porthole_" + strings.ReplaceAll(service, "-", "_") }

// Open returns a pool that has connected.
func Open(ctx context.Context, url, schema string) (*pgxpool.Pool, error) {
	pool, err := NewPool(ctx, url, schema)
	if err != nil {
		return nil, err
	}
	if err := Ping(ctx, pool); err != nil {
		pool.Close()
		return nil, err
	}
	return pool, nil
}

// NewPool connects when it is first used. Unqualified names then mean the schema's tables and no others.
func NewPool(ctx context.Context, url, schema string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's own text may repeat a password that it could not tell from the rest.
		return nil, errors.New("--database-url cannot be read; write it as postgres://user:password@host:5432/database, with special characters percent-encoded")
	}
	config.ConnConfig.Tracer = otelpgx.NewTracer()
	config.ConnConfig.RuntimeParams["search_path"] = schema
	config.ConnConfig.RuntimeParams["application_name"] = schema
	// A stalled replica must not keep a stream locked.
	config.ConnConfig.RuntimeParams["idle_in_transaction_session_timeout"] = "15s"
	// Filters are written as "$1 = '' OR column = $1", which only a plan made for the values can index.
	config.ConnConfig.RuntimeParams["plan_cache_mode"] = "force_custom_plan"
	// Compiling takes longer than any statement does, loads LLVM into the backend, and a wrong estimate is enough to set it off.
	config.ConnConfig.RuntimeParams["jit"] = "off"
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = maxConns
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	return pgxpool.NewWithConfig(ctx, config)
}

// Ping says what to check if the database cannot be used.
func Ping(ctx context.Context, pool *pgxpool.Pool) error {
	if err := pool.Ping(ctx); err != nil {
		return fmt.Errorf("cannot use PostgreSQL; check --database-url and that the server is running: %w", err)
	}
	return nil
}

// Down is Unreachable but for a server that refuses the user or lacks the database, which waiting does not mend.
func Down(err error) bool { return Unreachable(err) && !inClass(err, "28", "3D", "42") }

// Unreachable reports whether an error means that the database is down or overloaded.
func Unreachable(err error) bool {
	if inClass(err, "08", "53", "57") { // connection, resources, shutdown
		return true
	}
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	_, network := errors.AsType[*net.OpError](err)
	return connecting || network || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}

// Unstorable reports whether the database refused the data itself, so that a retry cannot help.
func Unstorable(err error) bool {
	return inClass(err, "21", "22", "23", "54") // cardinality, bad value, constraint, too large
}

func inClass(err error, classes ...string) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.ContainsFunc(classes, func(class string) bool { return strings.HasPrefix(refusal.Code, class) })
}
