package scrub_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/porthole-dev/porthole/internal/property"
	"github.com/porthole-dev/porthole/pkg/scrub"
)

func init() { property.Seed(2000) }

// checkInvariants asserts what holds for any input at all.
func checkInvariants(t rapid.TB, text string) {
	once := scrub.Text(text)
	if twice := scrub.Text(once); twice != once {
		t.Fatalf("Text(%q) = %q, and then %q", text, once, twice)
	}
	if !utf8.ValidString(once) || strings.Contains(once, "\x00") {
		t.Fatalf("Text(%q) = %q, which is not storable", text, once)
	}
	if strings.Count(once, "\n") != strings.Count(text, "\n") {
		t.Fatalf("Text(%q) = %q, which has other lines", text, once)
	}
	items := strings.Split(text, "\t")
	for name, scrubList := range map[string]func([]string) []string{"Lines": scrub.Lines, "Args": scrub.Args} {
		once := scrubList(items)
		if twice := scrubList(once); len(once) != len(items) || !slices.Equal(once, twice) {
			t.Fatalf("%s(%q) = %q, and then %q", name, items, once, twice)
		}
	}
}

func TestAnyMixOfSyntaxKeepsTheInvariants(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"password", "token", "Authorization", "Cookie", "Bearer ", "value", "mysql", "curl", "-p", "-u", "--",
		"=", ":", ": ", " ", "\t", "\n", `"`, `\"`, "'", `\`, ",", ";", "&", "[", "]", "{", "}", "<", ">", "|", "$(", ")",
		"https://", "@", "/", "tcp(", "db:1", "\x1b[0m", "\x00", "\xff", "é", "x", body(64), jwt, beginKey, endKey, scrub.Mask,
	})
	rapid.Check(t, func(t *rapid.T) {
		checkInvariants(t, strings.Join(rapid.SliceOfN(pieces, 0, 30).Draw(t, "pieces"), ""))
	})
}

func TestAPlantedPasswordNeverSurvives(t *testing.T) {
	names := rapid.SampledFrom([]string{"password", "DB_PASSWORD", "clientSecret", "api-key", "access_token"})
	forms := rapid.SampledFrom([]string{
		"%s=%s", "%s: %s", "--%s %s", "--%s=%s", "%s=%q", `{"%s":%q}`, "https://example.com/?a=1&%s=%s", "pg://%s:%s@db/x",
	})
	rapid.Check(t, func(t *rapid.T) {
		middle := rapid.StringMatching(`[a-zA-Z0-9!#$%*+./?@^_~-]{0,20}`).Draw(t, "middle")
		text := fmt.Sprintf(forms.Draw(t, "form"), names.Draw(t, "name"), "Zq7"+middle+"Xw9")
		for range rapid.IntRange(0, 2).Draw(t, "times quoted") {
			text = fmt.Sprintf(`{"msg":%q}`, text)
		}
		around := rapid.SampledFrom(ordinaryTexts)
		text = around.Draw(t, "before") + " " + text + " " + around.Draw(t, "after")
		if got := scrub.Text(text); strings.Contains(got, "Zq7") || strings.Contains(got, "Xw9") {
			t.Fatalf("Text(%q) = %q", text, got)
		}
	})
}

func TestNoWindowOnALogShowsAKey(t *testing.T) {
	log := []string{"starting up", beginKey, body(64), body(64), body(64), body(12), endKey, "now ready"}
	for from := range log {
		for to := from + 2; to <= len(log); to++ {
			if got := scrub.Lines(log[from:to]); strings.Contains(strings.Join(got, ""), body(12)) {
				t.Errorf("lines %d to %d: %q", from, to, got)
			}
		}
	}
}

func FuzzScrubbedTextIsStorableKeepsItsLinesAndIsFinal(f *testing.F) {
	for _, group := range slices.Sorted(maps.Keys(secretTexts)) {
		for _, text := range secretTexts[group] {
			f.Add(unmark(text))
		}
	}
	f.Add(strings.Join([]string{"mysql", "-px", "--token", "y", beginKey, body(64), endKey}, "\t"))
	f.Fuzz(func(t *testing.T, text string) { checkInvariants(t, text) })
}
