package browser

import "github.com/chromedp/chromedp"

// OpenBeside loads a URL in another tab of the same browser, which shares its cookies and storage.
func (p *Page) OpenBeside(url string) *Page {
	p.t.Helper()
	return p.openAnother(url, p.device)
}

// OpenApart loads a URL as another device would, without the cost of another browser.
func (p *Page) OpenApart(url string, device Device) *Page {
	p.t.Helper()
	return p.openAnother(url, device, chromedp.WithNewBrowserContext())
}

func (p *Page) openAnother(url string, device Device, options ...chromedp.ContextOption) *Page {
	p.t.Helper()
	ctx, closeTab := chromedp.NewContext(p.ctx, options...)
	p.t.Cleanup(closeTab)
	if err := chromedp.Do(ctx); err != nil {
		p.t.Fatalf("cannot open another tab: %v", err)
	}
	return open(ctx, p.t, url, device)
}

// Reload loads the page again, as F5 does.
func (p *Page) Reload() {
	p.t.Helper()
	Run(p, chromedp.Reload())
}
