package triage

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var wordParts = regexp.MustCompile(`[A-Za-z0-9][-A-Za-z0-9_]*`)

// submatch returns a pattern's first group that is not empty, or "".
func submatch(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return cmp.Or(match[1:]...)
	}
	return ""
}

// mentions reports whether a text has a name in it, and not merely as a part of a longer one.
func mentions(text, name string) bool {
	inName := func(i int) bool {
		return i >= 0 && i < len(text) && (text[i] == '-' || text[i] == '_' || wordParts.MatchString(text[i:i+1]))
	}
	for from := 0; name != ""; from++ {
		i := strings.Index(text[from:], name)
		if from += i; i < 0 {
			break
		}
		if !inName(from-1) && !inName(from+len(name)) {
			return true
		}
	}
	return false
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
