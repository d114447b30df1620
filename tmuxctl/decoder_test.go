package tmuxctl

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func decoderFor(requests []*request, notify func(Notification)) *decoder {
	return &decoder{notify: notify, next: func() (r *request) {
		if len(requests) > 0 {
			r, requests = requests[0], requests[1:]
		}
		return r
	}}
}

// A pane that knows every guard still cannot end its block or speak for tmux.
func TestPaneTextCannotForgeTheProtocol(t *testing.T) {
	forgeries := rapid.SampledFrom([]string{
		"%end 9 1 1", "%error 9 1 1", "%begin 9 2 1", "%end 9 2 1", "%end 9 3 1", "%begin 9 7 0", "%exit", "%output %1 forged", "text", "",
	})
	rapid.Check(t, func(t *rapid.T) {
		first, second := rapid.SliceOf(forgeries).Draw(t, "first"), rapid.SliceOf(forgeries).Draw(t, "second")
		var got [][]string
		requests := plan([]step{{verbatim: true}, {verbatim: true}}, func(r reply, err error) {
			if got = r.steps; err != nil {
				t.Fatal(err)
			}
		})
		var heard []string
		d := decoderFor(requests, func(n Notification) { heard = append(heard, string(n.(Output).Data)) })

		block := func(number, flags int, lines ...string) []string {
			guard := fmt.Sprintf(" 9 %d %d", number, flags)
			return slices.Concat([]string{"%begin" + guard}, lines, []string{"%end" + guard})
		}
		marker := requests[0].marker
		for _, line := range slices.Concat(
			block(1, 1, first...), block(7, 0, "a hook"), []string{`%output %0 re\141l`}, block(2, 1, marker),
			block(3, 1, second...), block(4, 1, marker), block(5, 1, marker),
		) {
			if err := d.feed([]byte(line)); err != nil {
				t.Fatal(err)
			}
		}
		if len(got) != 2 || !slices.Equal(got[0], first) || !slices.Equal(got[1], second) || !slices.Equal(heard, []string{"real"}) {
			t.Fatalf("replies %q, notifications %q", got, heard)
		}
	})
}

func TestNotifications(t *testing.T) {
	cell := Layout{Cols: 80, Rows: 24, Pane: 3}
	for line, want := range map[string]Notification{
		`%output %1 a\015\134 \9`:                           Output{Pane: 1, Data: []byte("a\r\\ \\9")},
		`%output %1 \033`:                                   Output{Pane: 1, Data: []byte("\x1b")},
		"%session-changed $2 a b":                           SessionChanged{Session: 2},
		"%sessions-changed":                                 SessionsChanged{},
		"%session-window-changed $1 @2":                     CurrentWindowChanged{Session: 1, Window: 2},
		"%window-add @4":                                    WindowAdded{Window: 4},
		"%unlinked-window-close @4":                         WindowClosed{Window: 4},
		"%window-renamed @4 two words":                      WindowRenamed{Window: 4, Name: "two words"},
		"%layout-change @1 a,80x24,0,0,3 a,80x24,0,0,3 *":   LayoutChanged{Window: 1, Layout: cell, Visible: cell},
		"%window-pane-changed @1 %2":                        ActivePaneChanged{Window: 1, Pane: 2},
		"%pane-mode-changed %2":                             PaneModeChanged{Pane: 2},
		"%subscription-changed name $0 @0 0 %0 : value : x": SubscriptionChanged{Name: "name", Value: "value : x"},
		"%exit server exited":                               Exit{Reason: "server exited"},
		"%from-the-future 1":                                Other{Line: "%from-the-future 1"},
		"%window-add 4":                                     Other{Line: "%window-add 4"},
	} {
		if got := parseNotification([]byte(line)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %#v", line, got)
		}
	}
}

func TestLayoutRoundTrips(t *testing.T) {
	var draw func(t *rapid.T, depth int) (Layout, string)
	draw = func(t *rapid.T, depth int) (Layout, string) {
		n := rapid.SliceOfN(rapid.IntRange(0, 9999), 5, 5).Draw(t, "numbers")
		cell := Layout{Cols: n[0], Rows: n[1], X: n[2], Y: n[3], Split: Split(rapid.IntRange(0, min(depth, 2)).Draw(t, "split"))}
		text := fmt.Sprintf("%dx%d,%d,%d", n[0], n[1], n[2], n[3])
		if cell.Split == Leaf {
			cell.Pane = PaneID(n[4])
			return cell, fmt.Sprint(text, ",", n[4])
		}
		var children []string
		for range rapid.IntRange(1, 3).Draw(t, "children") {
			child, childText := draw(t, depth-1)
			cell.Children, children = append(cell.Children, child), append(children, childText)
		}
		brackets := map[Split]string{LeftRight: "{}", TopBottom: "[]"}[cell.Split]
		return cell, text + brackets[:1] + strings.Join(children, ",") + brackets[1:]
	}
	rapid.Check(t, func(t *rapid.T) {
		want, text := draw(t, 4)
		if got, err := ParseLayout("abcd," + text); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s: got %+v, %v", text, got, err)
		}
		if _, err := ParseLayout("abcd," + text + "]"); err == nil {
			t.Fatalf("%s] was accepted", text)
		}
	})
}

func TestSupports(t *testing.T) {
	for version, want := range map[string]bool{
		"tmux 2.9a": false, "3.1c": false, "tmux 3.2": false, "3.2a": true, "3.10": true, "tmux next-3.7": true, "4.0": true, "master": true,
	} {
		if Supports(version) != want {
			t.Errorf("%s: want %v", version, want)
		}
	}
}

func FuzzDecoder(f *testing.F) {
	f.Add("%begin 1 1 1\nrow\n%end 1 1 1\n%begin 1 2 1\nMARKER\n%end 1 2 1\n%output %0 \\033x")
	f.Add("%layout-change @1 a,80x24,0,0{1x1,0,0,1,1x1,0,0[1x1,0,0,2]} a,80x24,0,0,3 *\n%begin 1 1 1\n%error 1 1 1\nMARKER")
	f.Add("=\t80\t1\t0\t0\t0\t0\t8,16\t1\t0\t0\t1\t1\t0\t0\t0\t0\t0\t0\t0\t0")
	f.Fuzz(func(t *testing.T, stream string) {
		command, finished := Capture(Target{}, 0), 0
		requests := plan(command.steps, func(r reply, err error) {
			if finished++; err == nil {
				_, _ = command.decode(r)
			}
		})
		d := decoderFor(requests, func(Notification) {})
		lines := strings.Split(strings.ReplaceAll(stream, "MARKER", requests[0].marker), "\n")
		for _, line := range lines {
			if d.feed([]byte(line)) != nil {
				break
			}
		}
		if finished > 1 {
			t.Fatalf("the command finished %d times", finished)
		}
		anything := reply{steps: [][]string{lines, lines, lines, lines, lines}}
		_, _ = command.decode(anything)
		_, _ = CaptureText(Target{}, 5).decode(anything)
		_, _ = Describe(0).decode(anything)
		_, _ = Survey().decode(anything)
	})
}
