package ingest

import (
	"testing"
	"time"
)

func TestReceiptsAreHeldOnlyWhileOtherClustersAreBusy(t *testing.T) {
	const took = 40 * time.Millisecond
	for _, c := range []struct {
		name        string
		busy, bytes int
		want        time.Duration
	}{
		{"a cluster alone", 1, 100, 0},
		{"a first sync alone", 1, backlogBytes, 0},
		{"one of a hundred and one", 101, 100, 400 * time.Millisecond},
		{"one of thousands", 5000, 100, longestHold},
		{"a backlog among thousands", 5000, backlogBytes, 4 * took},
	} {
		if got := pace(c.busy, c.bytes, took); got != c.want {
			t.Errorf("%s waits %s, want %s", c.name, got, c.want)
		}
	}
}
