package projection

import "github.com/owlmux/owlmux/tmuxctl"

// Divider is a line between panes. Moving it by N cells makes Pane N×Sign larger.
type Divider struct {
	X        int            `json:"x"`
	Y        int            `json:"y"`
	Length   int            `json:"length"`
	Vertical bool           `json:"vertical"`
	Pane     tmuxctl.PaneID `json:"pane"`
	Sign     int            `json:"sign"`
}

// appendDividers leaves out a line that no pane's size can move. tmux resizes a
// pane at the far edge of the nearest cell that is split that way, or at the
// near edge if that cell is the last.
func appendDividers(dividers []Divider, cell tmuxctl.Layout) []Divider {
	for i, child := range cell.Children {
		dividers = appendDividers(dividers, child)
		if i == len(cell.Children)-1 {
			break
		}
		d := Divider{X: child.X, Y: child.Y + child.Rows, Length: child.Cols, Sign: 1}
		if cell.Split == tmuxctl.LeftRight {
			d = Divider{X: child.X + child.Cols, Y: child.Y, Length: child.Rows, Sign: 1, Vertical: true}
		}
		var found bool
		if d.Pane, found = spanning(child, cell.Split); !found && i == len(cell.Children)-2 {
			d.Pane, found = spanning(cell.Children[i+1], cell.Split)
			d.Sign = -1
		}
		if found {
			dividers = append(dividers, d)
		}
	}
	return dividers
}

// spanning finds a pane that reaches across the whole cell in the direction of split.
func spanning(cell tmuxctl.Layout, split tmuxctl.Split) (tmuxctl.PaneID, bool) {
	if cell.Split != split {
		for _, child := range cell.Children {
			if pane, found := spanning(child, split); found {
				return pane, true
			}
		}
	}
	return cell.Pane, cell.Split == tmuxctl.Leaf
}
