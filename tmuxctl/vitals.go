package tmuxctl

// Vitals tell cheaply whether a pane may have changed.
type Vitals struct {
	Server
	// Now and Activity are in seconds on the server's clock. Activity is as in [Placed].
	Now, Activity int
	// Process is 0 if the pane is gone.
	Process               int
	Cols, Height          int
	History, HistoryLimit int
	Dead                  bool
	// ExitStatus is a dead pane's, if its program exited and was not killed.
	ExitStatus string
}

func (v *Vitals) columns() []column {
	return append(v.Server.columns(), []column{
		{clockFormat, &v.Now}, {"window_activity", &v.Activity}, {"pane_pid", &v.Process},
		{"pane_width", &v.Cols}, {"pane_height", &v.Height}, {"history_size", &v.History}, {"history_limit", &v.HistoryLimit},
		{"pane_dead", &v.Dead}, {"pane_dead_status", &v.ExitStatus},
	}...)
}

// Unchanged reports that the pane has had no output since earlier.
func (v Vitals) Unchanged(earlier Vitals) bool {
	v.Now = earlier.Now
	return v == earlier && earlier.Activity < earlier.Now
}

func vitalsStep(pane PaneID) step {
	return stepf("display-message -p -t %s %s", Quote(pane.String()), formatOf[Vitals]())
}

// ReadVitals describes a pane, in whichever session it is.
func ReadVitals(pane PaneID) Command[Vitals] {
	return Command[Vitals]{
		steps:  []step{vitalsStep(pane)},
		decode: func(r reply) (Vitals, error) { return parseOne[Vitals](r.steps[0]) },
	}
}

// Tail is the end of a pane's text, twice over, since joined lines do not say which rows they fill.
type Tail struct {
	Vitals
	Rows []string
	// Lines are the same with wrapped rows joined and spaces kept. A hook's lines may follow them.
	Lines []string
}

// Top is the number of the first row, counted from the top of the history.
func (t Tail) Top() int { return t.History + t.Height - len(t.Rows) }

// ReadTail reads a pane's screen after up to history rows of scrollback, in whichever session it is.
func ReadTail(pane PaneID, history int) Command[Tail] {
	capture := func(flags string) step {
		s := stepf("capture-pane -p%s -S -%d -t %s", flags, history, Quote(pane.String()))
		s.verbatim = true
		return s
	}
	return Command[Tail]{
		steps: []step{capture(""), capture("J"), vitalsStep(pane)},
		decode: func(r reply) (Tail, error) {
			v, err := parseOne[Vitals](r.steps[2])
			rows := max(v.Height+min(history, v.History), 0)
			return Tail{v, r.steps[0][:min(rows, len(r.steps[0]))], r.steps[1]}, err
		},
	}
}
