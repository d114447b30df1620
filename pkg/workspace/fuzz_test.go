package workspace

import (
	"encoding/base64"
	"encoding/json"
	"testing"

	"github.com/owlmux/owlmux/pkg/problem"
)

// A wait that is accepted has one thing to wait for and a bounded time, and its resume token survives another leg.
func FuzzWaitRequest(f *testing.F) {
	f.Add([]byte(`{"target":"%1","pattern":"^\\$ $|(?i)done","timeout":1.5}`))
	f.Add([]byte(`{"quiet":2,"resume":"eyJTZXJ2ZXIiOiJhIn0"}`))
	f.Add([]byte(`{"Server":"b:1:2","Pane":"%1","Place":{"Cols":80,"Old":[[1,2]],"Ending":"YQ==","Main":{"Row":3}},"Digest":7,"Quiet":1000}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var request WaitRequest
		_ = json.Unmarshal(text, &request)
		pattern, err := request.compile()
		if err != nil && problem.From(err).Code == problem.Internal {
			t.Fatal(err)
		}
		if timeout := request.Timeout.duration(); err == nil && (timeout < 0 || timeout > MaxWait || (pattern == nil) != (request.Quiet > 0)) {
			t.Fatalf("%+v was accepted", request)
		}
		for _, token := range []string{request.Resume, base64.RawURLEncoding.EncodeToString(text)} {
			if p, err := decodeProgress(token); err == nil {
				if again, err := decodeProgress(p.encode()); err != nil || again.encode() != p.encode() {
					t.Fatalf("%+v became %+v, %v", p, again, err)
				}
			}
		}
	})
}
