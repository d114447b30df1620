package api

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

// Client calls a Deployment's API. The server's refusals are [*problem.Problem].
type Client struct {
	URL *url.URL
	Key string
	// RetryFor is how long a request may be repeated. Only a refusal that says when
	// to try again is, since only that proves that nothing was done.
	RetryFor time.Duration
	// Reason goes into the audit with each change.
	Reason string
	// TextOnly makes long captures quicker, and leaves out their pane.
	TextOnly bool
}

// A redirect would turn a POST into a GET, or send its body twice.
var httpClient = &http.Client{
	Timeout:       requestTimeout + 15*time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func machinePath(machine string) string { return pathOf("machines", machine) }

func pathOf(collection, name string) string { return collection + "/" + url.PathEscape(name) }

func request[T any](ctx context.Context, c Client, method, path string, body any) (reply T, err error) {
	// A URL cannot carry these as names.
	if slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool { return name == "" || name == "." || name == ".." }) {
		return reply, problem.New(problem.Invalid, "The name is empty or only dots. Give a name or an id from the list.")
	}
	// Proxies log URLs.
	if access.HoldsSecret(path) {
		return reply, problem.New(problem.Invalid, "That is a secret, so it was not sent. Give a name or an id from the list. "+
			"With the secret in OWLMUX_API_KEY, `owlmux-server whoami --json` says whose it is.")
	}
	err = c.retry(ctx, func() (err error) {
		reply, err = attempt[T](ctx, c, method, path, body)
		return err
	})
	return reply, err
}

func (c Client) retry(ctx context.Context, try func() error) error {
	for giveUp := time.Now().Add(c.RetryFor); ; {
		err := try()
		wait := problem.From(err).Wait()
		if wait == 0 || problem.From(err).Cause != "" || time.Until(giveUp) < wait {
			return err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return err
		}
	}
}

// attempt sends body as it is if it is bytes, and otherwise as JSON.
func attempt[T any](ctx context.Context, c Client, method, path string, body any) (reply T, err error) {
	content, isRaw := body.([]byte)
	if !isRaw && body != nil {
		if content, err = json.Marshal(body); err != nil {
			return reply, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.URL.String()+"/api/v1/"+path, bytes.NewReader(content))
	if err != nil {
		return reply, err
	}
	request.Header.Set("Authorization", "Bearer "+c.Key)
	if net.ParseIP(c.URL.Hostname()).IsLoopback() {
		// Compressing would take longer than sending.
		request.Header.Set("Accept-Encoding", "identity")
	}
	if c.Reason != "" {
		request.Header.Set("Reason", url.PathEscape(c.Reason))
	}

	response, err := httpClient.Do(request)
	if err != nil {
		return reply, c.explain(method, errors.Unwrap(err))
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	plain, wantsPlain := any(&reply).(*plainText)
	var refusal problem.Problem
	switch {
	case err != nil:
		return reply, c.explain(method, err)
	case response.StatusCode == http.StatusNoContent:
		return reply, nil
	// Go's next decoder reads a long list three times as fast.
	case response.StatusCode == http.StatusOK && wantsPlain && strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain"):
		*plain = plainText(text)
		return reply, nil
	case response.StatusCode < http.StatusMultipleChoices && jsonv2.Unmarshal(text, &reply) == nil:
		return reply, nil
	case json.Unmarshal(text, &refusal) == nil && refusal.Code != "":
		return reply, &refusal
	case response.StatusCode >= http.StatusInternalServerError && method == http.MethodGet:
		return reply, problem.New(problem.TemporarilyUnavailable, "A proxy at %s answered %q, since no node answered it. Try again.", c.URL, response.Status).After(time.Second)
	case response.StatusCode >= http.StatusInternalServerError:
		return reply, c.explain(method, errors.New(response.Status))
	}
	return reply, cmp.Or(tunnel.WantsTLS(c.URL, response),
		fmt.Errorf("%s answered %q, not as OwlMux does; give the Deployment's exact URL with --server", c.URL, response.Status))
}

func (c Client) explain(method string, err error) error {
	if op, ok := errors.AsType[*net.OpError](err); method == http.MethodGet || failedHandshake(err) || ok && op.Op == "dial" {
		return c.cannotReach(err)
	}
	return problem.New(problem.OperationAmbiguous, "%s did not answer (%v), so this may or may not have been done. Look before you repeat it.", c.URL, err)
}

func (c Client) cannotReach(err error) error {
	if failedHandshake(err) {
		return tunnel.ExplainDial(c.URL, err)
	}
	return fmt.Errorf("cannot reach %s: %w; start the server, or give its address with --server", c.URL, err)
}

// failedHandshake is for those errors of TLS that prove that no request was sent.
func failedHandshake(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || errors.Is(err, http.ErrSchemeMismatch)
}
