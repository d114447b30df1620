package api

import (
	"bytes"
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
	"strconv"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/pkg/workspace"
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

// Deployment describes the server.
func (c Client) Deployment(ctx context.Context) (Deployment, error) {
	return request[Deployment](ctx, c, http.MethodGet, "deployment", nil)
}

// Nodes lists the nodes.
func (c Client) Nodes(ctx context.Context) ([]ownership.Node, error) {
	return request[[]ownership.Node](ctx, c, http.MethodGet, "nodes", nil)
}

// Drain orders a node to hand over its Machines. It does not wait for that.
func (c Client) Drain(ctx context.Context, node string) (ownership.Node, error) {
	return request[ownership.Node](ctx, c, http.MethodPost, "nodes/"+url.PathEscape(node)+"/drain", nil)
}

// Fence makes the database refuse a node any further renewal. It does not wait for its lease to end.
func (c Client) Fence(ctx context.Context, node string) (ownership.Node, error) {
	return request[ownership.Node](ctx, c, http.MethodPost, "nodes/"+url.PathEscape(node)+"/fence", nil)
}

// Machines lists the Machines.
func (c Client) Machines(ctx context.Context) ([]catalog.Machine, error) {
	return request[[]catalog.Machine](ctx, c, http.MethodGet, "machines", nil)
}

// AddMachine creates a pending Machine.
func (c Client) AddMachine(ctx context.Context, spec catalog.Spec) (catalog.Invitation, error) {
	return c.invitation(ctx, "machines", spec)
}

// Reenroll locks out a Machine's relay and issues a new token.
func (c Client) Reenroll(ctx context.Context, machine string) (catalog.Invitation, error) {
	return c.invitation(ctx, machinePath(machine)+"/reenroll", nil)
}

// RemoveMachine forgets a Machine.
func (c Client) RemoveMachine(ctx context.Context, machine string) (Removal, error) {
	return request[Removal](ctx, c, http.MethodDelete, machinePath(machine), nil)
}

// Sessions lists a Machine's sessions.
func (c Client) Sessions(ctx context.Context, machine string) ([]tmuxhost.Session, error) {
	return request[[]tmuxhost.Session](ctx, c, http.MethodGet, machinePath(machine)+"/sessions", nil)
}

// NewSession creates a session.
func (c Client) NewSession(ctx context.Context, machine string, session NewSession) (tmuxhost.Session, error) {
	return request[tmuxhost.Session](ctx, c, http.MethodPost, machinePath(machine)+"/sessions", session)
}

// Capture returns a pane's text.
func (c Client) Capture(ctx context.Context, machine, target string, history int) (workspace.Capture, error) {
	query := url.Values{"target": {target}, "history": {strconv.Itoa(history)}}
	return c.capture(ctx, machinePath(machine)+"/capture?"+query.Encode())
}

// Send types keys into a pane.
func (c Client) Send(ctx context.Context, machine, target string, keys []byte, takeOver bool) error {
	query := url.Values{"target": {target}, "take_over": {strconv.FormatBool(takeOver)}}
	_, err := request[struct{}](ctx, c, http.MethodPost, machinePath(machine)+"/send?"+query.Encode(), keys)
	return err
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
	if response.StatusCode == http.StatusBadRequest && c.URL.Scheme == "http" {
		// So do both a node and nginx on a port for TLS.
		return reply, fmt.Errorf("%s answered %q; it may speak only HTTPS, so try https%s", c.URL, response.Status, strings.TrimPrefix(c.URL.String(), "http"))
	}
	return reply, fmt.Errorf("%s answered %q, not as OwlMux does; give the Deployment's exact URL with --server", c.URL, response.Status)
}

func (c Client) explain(method string, err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if op, ok := errors.AsType[*net.OpError](err); method == http.MethodGet || untrusted || ok && op.Op == "dial" {
		return c.cannotReach(err)
	}
	return problem.New(problem.OperationAmbiguous, "%s did not answer (%v), so this may or may not have been done. Look before you repeat it.", c.URL, err)
}

func (c Client) cannotReach(err error) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("cannot trust %s: %w; correct its certificate or --server, or name a private CA's root in SSL_CERT_FILE", c.URL, err)
	}
	return fmt.Errorf("cannot reach %s: %w; start the server, or give its address with --server", c.URL, err)
}
