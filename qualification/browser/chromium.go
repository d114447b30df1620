// Package browser drives the page in real Chromium, as a user does: it finds
// things by their accessible names, and sends real clicks and keys. Its tests
// hold the page against the built server; benchmarks can import the driver.
package browser

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/owlmux/owlmux/qualification/rig"
)

// launch starts a browser with an empty profile, which ends with the test.
func launch(t testing.TB, more ...chromedp.ExecAllocatorOption) context.Context {
	t.Helper()
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(findChromium(t)),
		chromedp.StartTimeout(rig.Patience),
		chromedp.DisableGPU,
		// As root, Chromium does not start with its sandbox.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		// Even a headless browser loads its address bar's pages, at a second or two of CPU for each start.
		chromedp.Flag("disable-features", "Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup"),
		// Nothing but loopback is reached.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
	}, more)
	allocator, free := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(free)
	ctx, stop := chromedp.NewContext(allocator)
	t.Cleanup(stop)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("cannot start Chromium: %v", err)
	}
	return ctx
}

func findChromium(t testing.TB) string {
	t.Helper()
	names := []string{"chromium", "chromium-browser", "google-chrome"}
	if chosen := os.Getenv("OWLMUX_TEST_CHROMIUM"); chosen != "" {
		names = []string{chosen}
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatalf("found none of %q: install Chromium, or set OWLMUX_TEST_CHROMIUM to its path", names)
	return ""
}
