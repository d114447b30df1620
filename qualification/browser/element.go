package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// Point is a place in the viewport.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// aimAtThis gives the middle of an element, or null if a click there would hit something else.
const aimAtThis = `function () {
	this.scrollIntoView({ block: "nearest", inline: "nearest" });
	const box = this.getBoundingClientRect();
	const x = box.x + box.width / 2, y = box.y + box.height / 2;
	const ready = !this.disabled && this.ariaDisabled !== "true";
	return ready && this.contains(document.elementFromPoint(x, y)) ? { x, y } : null;
}`

// find asks the browser's accessibility tree for the one node of this role and name.
func (p *Page) find(role, name string) (*accessibility.Node, error) {
	p.t.Helper()
	document := Run(p, chromedp.Evaluate[*runtime.RemoteObject]("document"))
	query := accessibility.QueryAXTreeParams{ObjectID: document.ObjectID, Role: role, AccessibleName: name}
	nodes := slices.DeleteFunc(Call(p, accessibility.QueryAXTree, query).Nodes, func(n *accessibility.Node) bool { return n.Ignored })
	if len(nodes) != 1 {
		return nil, fmt.Errorf("%d elements are a %s named %q", len(nodes), role, name)
	}
	return nodes[0], nil
}

// Has reports whether exactly one element has this role and name.
func (p *Page) Has(role, name string) bool {
	p.t.Helper()
	_, err := p.find(role, name)
	return err == nil
}

// WaitFor waits until exactly one element has this role and name.
func (p *Page) WaitFor(role, name string) {
	p.t.Helper()
	p.Wait(func() error {
		_, err := p.find(role, name)
		return err
	})
}

// WaitDescription waits until an element is described thus to a screen reader.
func (p *Page) WaitDescription(role, name, want string) {
	p.t.Helper()
	p.Wait(func() error {
		node, err := p.find(role, name)
		var got string
		if err == nil && node.Description != nil {
			err = json.Unmarshal(node.Description.Value, &got)
		}
		if err == nil && got != want {
			err = fmt.Errorf("the %s %q is described as %q, not %q", role, name, got, want)
		}
		return err
	})
}

// Click clicks a button.
func (p *Page) Click(name string) {
	p.t.Helper()
	p.ClickOn("button", name)
}

// ClickOn waits until an element is there, enabled and uncovered, and clicks it.
func (p *Page) ClickOn(role, name string) {
	p.t.Helper()
	var point *Point
	p.Wait(func() error {
		node, err := p.find(role, name)
		if err != nil {
			return err
		}
		// The element may leave meanwhile, so an error only means another try.
		if point, err = try(p, aim(node.BackendDOMNodeID)); err == nil && point == nil {
			err = fmt.Errorf("the %s %q is disabled or covered", role, name)
		}
		return err
	})
	p.ClickAt(*point)
}

func aim(node cdp.BackendNodeID) chromedp.Action[*Point] {
	return func(ctx context.Context, target *chromedp.Target) (*Point, error) {
		resolved, err := cdp.Call(ctx, target, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: node})
		if err != nil {
			return nil, err
		}
		on := func(params *runtime.CallFunctionOnParams) { params.ObjectID = resolved.Object.ObjectID }
		return chromedp.CallFunctionOn[*Point](aimAtThis, on)(ctx, target)
	}
}

// ClickAt clicks, or on a touch screen taps.
func (p *Page) ClickAt(point Point) {
	p.t.Helper()
	if p.device.Touch {
		p.Touch(point).Lift()
		return
	}
	Run(p, chromedp.MouseClickXY(point.X, point.Y))
}
