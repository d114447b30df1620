package tmuxctl

import (
	"errors"
	"fmt"
	"time"
)

// Vitals tell cheaply whether a pane may have changed.
type Vitals struct {
	Server
	// Now and Activity are on the server's clock. Activity is as in [Placed].
	Now, Activity         time.Time
	Process               int
	Cols, Height          int
	History, HistoryLimit int
	Dead, Alternate       bool
	// ExitStatus is a dead pane's, if its program exited and was not killed.
	ExitStatus string
}

func (v *Vitals) columns() []column {
	return append(v.Server.columns(), []column{
		{"window_activity", &v.Activity}, {"pane_pid", &v.Process},
		{"pane_width", &v.Cols}, {"pane_height", &v.Height}, {"history_size", &v.History}, {"history_limit", &v.HistoryLimit},
		{"pane_dead", &v.Dead}, {"pane_dead_status", &v.ExitStatus}, {"alternate_on", &v.Alternate},
	}...)
}

// Unchanged reports that the pane has had no output since earlier.
func (v Vitals) Unchanged(earlier Vitals) bool {
	v.Now = earlier.Now
	return v == earlier && earlier.Activity.Before(earlier.Now)
}

func vitalsSteps(pane Where) []step { return []step{listPane(pane, formatOf[Vitals]()), readClock} }

func decodeVitals(r reply) (Vitals, error) {
	v, err1 := parseOne[Vitals](r.steps[0])
	clock, err2 := parseOne[clock](r.steps[1])
	v.Now = clock.now
	return v, errors.Join(err1, err2)
}

// ReadVitals describes a pane, in whichever session it is.
func ReadVitals(pane PaneID) Command[Vitals] {
	return Command[Vitals]{steps: vitalsSteps(pane), decode: decodeVitals}
}

// Tail is the end of a pane's text, twice over, since joined lines do not say which rows they fill.
type Tail struct {
	Vitals
	Rows []string
	// Lines are the same with wrapped rows joined and spaces kept. A hook's lines may follow them.
	Lines []string
	// Hidden is the main screen while the alternate one shows. A hook's lines may follow it too.
	Hidden []string
}

// Top is the number of the first row, counted from the top of the history.
func (t Tail) Top() int { return t.History + t.Height - len(t.Rows) }

// ReadTail reads a pane's screen after up to history rows of scrollback, in whichever session it is.
func ReadTail(pane Where, history int) Command[Tail] {
	from := fmt.Sprintf("-S -%d", history)
	return Command[Tail]{
		steps: append(vitalsSteps(pane), captureStep(pane, from), captureStep(pane, "-J "+from), captureStep(pane, "-a -q "+from)),
		decode: func(r reply) (Tail, error) {
			v, err := decodeVitals(r)
			rows := max(v.Height+min(history, v.History), 0)
			return Tail{v, r.steps[2][:min(rows, len(r.steps[2]))], r.steps[3], r.steps[4]}, err
		},
	}
}
