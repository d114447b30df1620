package tunnel

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/wsio"
)

const (
	dialTries   = 3
	dialStagger = 400 * time.Millisecond
)

// Unready is a node's refusal of any relay at all.
type Unready struct{ *problem.Problem }

func (u Unready) Unwrap() error { return u.Problem }

// dial makes another try as soon as one fails or is slow, and takes the first to
// succeed. A load balancer may still be picking a node that is frozen or unready.
func (d Dialer) dial(ctx context.Context, path string) (*wsio.Conn, error) {
	type result struct {
		try int
		ws  *wsio.Conn
		err error
	}
	results, settled := make(chan result), make(chan struct{})
	defer close(settled)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for tries := 1; ; tries++ {
		go func() {
			ws, err := d.dialOnce(ctx, path)
			select {
			case results <- result{tries, ws, err}:
			case <-settled:
				if err == nil {
					_ = ws.CloseNow()
				}
			}
		}()
		// A full node turns away its oldest connections, so the last try has the best chance.
		for tries == dialTries {
			if r := <-results; r.err == nil || r.try == dialTries {
				return r.ws, r.err
			}
		}
		select {
		case r := <-results:
			if r.err == nil {
				return r.ws, nil
			}
		case <-time.After(max(d.Stagger, dialStagger)):
		}
	}
}

func (d Dialer) dialOnce(ctx context.Context, path string) (*wsio.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	transport := d.Transport
	if transport == nil {
		// Each dial makes its own, and so sees a CA that was renewed meanwhile.
		var err error
		if transport, err = NewTransport(); err != nil {
			return nil, err
		}
	}
	client := &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	ws, response, err := wsio.Dial(ctx, d.Server.JoinPath(path).String(), client, Protocol) //nolint:bodyclose // the library closes it
	if err == nil {
		return ws, nil
	}
	if response == nil {
		return nil, ExplainDial(d.Server, err)
	}
	var refusal problem.Problem
	if response.Body != nil && json.NewDecoder(response.Body).Decode(&refusal) == nil && refusal.Code != "" {
		return nil, Unready{&refusal}
	}
	return nil, explainAnswer(d.Server, response)
}
