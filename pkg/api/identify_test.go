package api

import (
	"net/url"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/pkg/problem"
)

// A reason is refused, or is one line that survives the client's encoding. A filter is refused, or is all used.
func FuzzReasonAndAuditFilter(f *testing.F) {
	for _, seed := range []string{"", "100% done", "a%0d%0ab", "%ff", "%00", "since=2030-01-31T12:00:00+02:00&limit=5", "actor=a&actor=b", "before=-1&mashine=m"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		reason, err := parseReason(text)
		if again, _ := parseReason(url.PathEscape(reason)); err != nil && !problem.Is(err, problem.Invalid) || again != reason || reason != "" && !problem.IsText(reason, 500) {
			t.Fatalf("reason %q, then %q, and %v", reason, again, err)
		}
		query, _ := url.ParseQuery(text)
		filter, err := parseAuditFilter(query)
		if err != nil && !problem.Is(err, problem.Invalid) || err == nil && (len(query) > len(auditFilters) || filter.Actor != strings.TrimSpace(query.Get("actor"))) {
			t.Fatalf("filter %+v, and %v", filter, err)
		}
	})
}
