package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
)

var auditFilters = []string{"actor", "action", "machine", "since", "until", "before", "limit"}

// parseAuditFilter refuses an unknown filter, since ignoring a misspelt one would give a wrong answer.
func parseAuditFilter(query url.Values) (audit.Filter, error) {
	for name, values := range query {
		if !slices.Contains(auditFilters, name) || len(values) > 1 {
			return audit.Filter{}, problem.New(problem.Invalid, "The audit takes each of %s at most once, and not %.40q.", strings.Join(auditFilters, ", "), name)
		}
	}
	get := func(name, usual string) string { return cmp.Or(strings.TrimSpace(query.Get(name)), usual) }
	when := func(name string) (time.Time, error) {
		// An offset's plus sign arrives as a space unless it was encoded.
		return time.Parse(time.RFC3339, strings.ToUpper(strings.ReplaceAll(get(name, time.Time{}.Format(time.RFC3339)), " ", "+")))
	}
	f := audit.Filter{Actor: get("actor", ""), Action: get("action", ""), Machine: get("machine", "")}
	var errs [4]error
	f.Since, errs[0] = when("since")
	f.Until, errs[1] = when("until")
	f.Before, errs[2] = strconv.ParseInt(get("before", "0"), 10, 64)
	f.Limit, errs[3] = strconv.Atoi(get("limit", "0"))
	if errors.Join(errs[:]...) != nil {
		return f, problem.New(problem.Invalid, "since and until take a time such as 2030-01-31T12:00:00Z, and before and limit a number.")
	}
	return f, nil
}

func (s *Server) auditEntries(ctx context.Context, c call) (any, error) {
	filter, err := parseAuditFilter(c.Query)
	if err != nil {
		return nil, err
	}
	filter.Scope = c.Caller.Scope()
	return s.Audit.List(ctx, filter)
}

// attempt audits what a call does on its Machine.
func (s *Server) attempt(ctx context.Context, c call, action, subject string, detail any, do func() error) error {
	return s.Audit.Attempt(ctx, c.by(), audit.Entry{Action: action, Machine: c.machineID, Subject: problem.Label(subject), Detail: detail}, do)
}

// reading audits an endpoint that reads panes.
func (s *Server) reading(handle handler) handler {
	return func(ctx context.Context, c call) (any, error) {
		if err := s.Audit.Reading(ctx, c.by(), c.machineID); err != nil {
			return nil, err
		}
		return handle(ctx, c)
	}
}

// Audit returns a page of entries, newest first.
func (c Client) Audit(ctx context.Context, f audit.Filter) ([]audit.Logged, error) {
	query := url.Values{
		"actor": {f.Actor}, "action": {f.Action}, "machine": {f.Machine},
		"since": {f.Since.UTC().Format(time.RFC3339Nano)}, "until": {f.Until.UTC().Format(time.RFC3339Nano)},
		"before": {strconv.FormatInt(f.Before, 10)}, "limit": {strconv.Itoa(f.Limit)},
	}
	return request[[]audit.Logged](ctx, c, http.MethodGet, "audit?"+query.Encode(), nil)
}
