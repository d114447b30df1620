package tmuxctl

// ResizeNew resizes a window that has no window-size of its own, and takes back the one that tmux sets for that.
func ResizeNew(t Target, cols, rows int) Command[None] {
	return effect(
		stepf("resize-window -t %s -x %d -y %d", t.quoted(), cols, rows),
		stepf("set-option -wu -t %s window-size", t.quoted()),
	).notifying()
}

// SetSize gives this client a size, which tmux applies to the session's windows.
func SetSize(cols, rows int) Command[None] {
	return effect(stepf("refresh-client -f %s", Quote("!ignore-size")), sizeStep(cols, rows))
}

// YieldSize lets other clients decide the size again. It repeats the size last
// set, since only a size makes tmux recalculate.
func YieldSize(cols, rows int) Command[None] {
	return effect(step{text: "refresh-client -f ignore-size"}, sizeStep(cols, rows))
}

func sizeStep(cols, rows int) step { return stepf("refresh-client -C %dx%d", cols, rows) }

// BecomeLatest makes this client the session's most recently active one, whose
// size wins by default. Keys and sizes do not count as activity.
func BecomeLatest(id SessionID) Command[None] {
	return effect(stepf("select-window -t %s", id.quoted()))
}
