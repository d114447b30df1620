package problem

// ErrManualSize refuses a new window or session that would crash tmux.
var ErrManualSize = New(TmuxFailed, "Nothing was created, because this version of tmux crashes on a new window while the global window-size is manual. "+
	"Run `tmux set -g window-size latest`, or use tmux 3.7 or later.")
