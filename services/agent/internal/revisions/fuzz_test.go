package revisions

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/porthole-dev/porthole/services/agent/internal/kube"
)

func FuzzAListOfRevisionsIsReadInOrderAroundWhatIsNoNumber(f *testing.F) {
	f.Add([]byte{0, 0, 0, 1, 0, 0, 0, 3}, "")
	f.Add([]byte{0x7f, 0xff, 0xff, 0xff}, "2147483648")
	f.Add([]byte{0, 0, 0, 2}, "0x10")
	f.Add([]byte{}, "1 ")
	f.Fuzz(func(t *testing.T, packed []byte, junk string) {
		if _, err := strconv.ParseInt(junk, 10, 32); err == nil || strings.Contains(junk, ",") {
			return
		}
		var want []int32
		words := []string{junk}
		for ; len(packed) >= 4; packed = packed[4:] {
			number := int32(binary.BigEndian.Uint32(packed))
			want, words = append(want, number), append(words, strconv.Itoa(int(number)), junk)
		}
		annotations := map[string]any{deploymentRevision: junk, "deployment.kubernetes.io/revision-history": strings.Join(words, ",")}
		got := fromReplicaSet(kube.Fields{"metadata": map[string]any{"annotations": annotations}}, kube.Fields{"kind": "Deployment"})
		if got.GetRevision() != 0 || !slices.Equal(got.GetEarlierRevisions(), want) {
			t.Errorf("%q gave %v", words, got.Revision)
		}
	})
}
