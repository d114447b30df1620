package browser

import (
	devtools "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/owlmux/owlmux/qualification/rig"
)

// Drop drags files from the desktop to a point, and lets go.
func (p *Page) Drop(at Point, paths ...string) {
	p.t.Helper()
	const copyOperation = 1
	data := &input.DragData{Items: []*input.DragDataItem{}, Files: paths, DragOperationsMask: copyOperation}
	for _, step := range []input.DispatchDragEventType{"dragEnter", "dragOver", "drop"} {
		Call(p, input.DispatchDragEvent, input.DispatchDragEventParams{Type: step, X: at.X, Y: at.Y, Data: data})
	}
}

// ChooseFiles answers the file dialog that open brings up.
func (p *Page) ChooseFiles(open func(), paths ...string) {
	p.t.Helper()
	opened := make(chan *page.EventFileChooserOpened, 1)
	rig.Check(p.t, chromedp.Listen(p.ctx, func(event any) {
		if chooser, ok := event.(*page.EventFileChooserOpened); ok && len(opened) == 0 {
			opened <- chooser
		}
	}))
	Call(p, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: true})
	open()
	rig.Eventually(p.t, "the file dialog opens", func() bool { return len(opened) > 0 })
	Call(p, dom.SetFileInputFiles, dom.SetFileInputFilesParams{Files: paths, BackendNodeID: (<-opened).BackendNodeID})
}

// Downloads returns a new directory, which takes what the browser saves from now on.
func (p *Page) Downloads() string {
	p.t.Helper()
	dir := rig.TempDir(p.t)
	rig.Must(chromedp.CallBrowser(p.ctx, devtools.SetDownloadBehavior, devtools.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: dir}))(p.t)
	return dir
}
