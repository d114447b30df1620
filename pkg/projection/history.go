package projection

// SelfContained rewrites captured lines so that each can be shown alone, and joins them with
// newlines. A line sets its own style and resets it, has no padding, and holds only
// characters, tabs, SGR and OSC 8.
func SelfContained(captured []string) string {
	var r rowReader
	var w runWriter
	for i, line := range captured {
		if i > 0 {
			w.out = append(w.out, '\n')
		}
		for _, piece := range trimBlanks(r.read(line), (*pen).marksSpaces) {
			w.write(piece)
		}
		w.use(run{})
	}
	return string(w.out)
}
