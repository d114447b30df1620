package browser

import (
	"os"
	"strings"

	"github.com/chromedp/chromedp"
)

// axeSource is relative to a package under qualification.
const axeSource = "../../pkg/web/node_modules/axe-core/axe.min.js"

// Audit fails the test for each serious or critical problem that axe-core finds in the page as it is now.
func (p *Page) Audit(state string) {
	p.t.Helper()
	if problems := p.axeProblems(); len(problems) > 0 {
		p.t.Errorf("axe-core, %s:\n%s", state, strings.Join(problems, "\n"))
	}
}

func (p *Page) axeProblems() []string {
	p.t.Helper()
	if !Eval[bool](p, `() => "axe" in window`) {
		source, err := os.ReadFile(axeSource)
		if err != nil {
			p.t.Fatalf("%v: run `make web` first", err)
		}
		Run(p, chromedp.Evaluate[chromedp.Void](string(source)))
	}
	// A colour that is still fading in would be judged as it is.
	return Eval[[]string](p, `async () => {
		for (const animation of document.getAnimations()) if (animation.effect.getTiming().iterations < Infinity) animation.finish();
		const { violations } = await axe.run({ preload: false, resultTypes: ["violations"] });
		return violations.filter(({ impact }) => ["serious", "critical"].includes(impact))
			.flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => id + ": " + html.slice(0, 200) + "\n" + failureSummary));
	}`)
}
