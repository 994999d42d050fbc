// Package pause sleeps for no longer than a context lasts.
package pause

import (
	"context"
	"time"
)

// For waits, and reports whether ctx still lasts.
func For(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return ctx.Err() == nil
}
