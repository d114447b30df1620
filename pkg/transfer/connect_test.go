package transfer

import (
	"bufio"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

func TestChatterIsDroppedAndNothingElse(t *testing.T) {
	const version = "\x00\x00\x01\x3e\x02\x00\x00\x00\x03"
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{"Welcome\n", "\x00", "\x02", version[:8] + "!", strings.Repeat("x", 4090)}))
	rapid.Check(t, func(t *rapid.T) {
		chatter, packets := strings.Join(pieces.Draw(t, "chatter"), ""), version+strings.Join(pieces.Draw(t, "packets"), version)
		got, err := io.ReadAll(&afterChatter{Reader: bufio.NewReader(iotest.HalfReader(strings.NewReader(chatter + packets)))})
		if err != nil || string(got) != packets {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
