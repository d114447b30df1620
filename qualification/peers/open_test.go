package peers

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

// timeChoosing times the click or key that chooses the session, while it has so many other viewers.
func timeChoosing(b *testing.B, title string, seats []*seat, viewers int, text string) *row {
	r := &row{title: title, unit: "ms", limit: 5 * time.Second}
	for _, s := range seats {
		for range viewers {
			defer s.sharer().watch(s.url()).close()
		}
	}
	for range runs {
		choose := map[*seat]func(){}
		for _, s := range seats {
			choose[s] = s.sharer().leave(s.page)
		}
		for _, s := range seats {
			rig.Eventually(b, "no client lingers", func() bool { return s.tmux.Clients() == viewers })
		}
		for _, s := range seats {
			r.add(s.name, s.timeUntil(text, r.limit, choose[s]))
			s.waitText(text)
		}
	}
	return r
}

// BenchmarkFirstScreen chooses a session in a page that is loaded already.
func BenchmarkFirstScreen(b *testing.B) {
	const roundTrip = 50 * time.Millisecond
	far := rig.Distance{Delay: roundTrip / 2}
	var near []*row
	for _, way := range []route{loopback, {name: "50 ms a link", browser: far, machine: far}} {
		b.Run(way.name, func(b *testing.B) {
			seats := takeSeats(b, way, owlMux, ttydSSH)
			fill := func(lines int) (last string) {
				last = fmt.Sprintf("line %d of a build log", lines)
				for _, s := range seats {
					s.tmux.Run("send-keys", "-t", session, "seq -f 'line %.0f of a build log' "+strconv.Itoa(lines), "Enter")
					s.waitText(last)
				}
				return last
			}
			title := func(what string) string { return "First screen, " + what + ", " + way.name }
			last := fill(rows)
			results := []*row{
				timeChoosing(b, title("open nowhere"), seats, 0, last),
				timeChoosing(b, title("open elsewhere"), seats, 1, last),
			}
			if way == loopback {
				near = results
				for _, s := range seats {
					s.tmux.Run("set", "-g", "history-limit", "600000", ";", "new-window", "-t", session)
					fixSize(s.tmux)
				}
				report(b, append(results, timeChoosing(b, title("500,000 rows"), seats, 0, fill(500_000)))...)
				return
			}
			report(b, results...)
			for i, base := range near {
				for _, name := range base.names {
					trips := (results[i].figure(name) - base.figure(name)) / float64(roundTrip.Milliseconds())
					fmt.Printf("%s: %s waits for %.1f round trips, both links together.\n", results[i].title, name, trips)
				}
			}
		})
	}
}

// BenchmarkPageLoad counts all that an empty browser's link carries until it shows the shell, signing in included.
func BenchmarkPageLoad(b *testing.B) {
	r := &row{title: "Page load, to the first terminal", unit: "KiB"}
	for _, h := range startHosts(b, counted, owlMux, ttydSSH, zellijWeb) {
		h.openPage()
		r.add(h.name, float64(h.browserLink.Bytes())/1024)
	}
	report(b, r)
}
