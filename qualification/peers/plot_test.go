package peers

import (
	_ "embed"

	"math"
	"os"
	"path/filepath"
	"strings"
	"text/template"
)

//go:embed plot.svg.tmpl
var plotTemplate string

// The axis is a peer's figure over OwlMux's, on a log scale.
const (
	leastRatio, mostRatio = 0.2, 200
	axisLeft, axisRight   = 580, 920
	plotTop, rowHeight    = 100, 24
)

func plotX(ratio float64) int {
	share := math.Log(min(max(ratio, leastRatio), mostRatio)/leastRatio) / math.Log(mostRatio/leastRatio)
	return axisLeft + int(share*(axisRight-axisLeft))
}

type mark struct {
	Name     string
	Shape, X int
	// Bound is a ratio known only to be at least this far from 1.
	Bound bool
}

func writePlot(path string, results []*row) error {
	type line struct {
		Title, Ours, Theirs string
		Y                   int
		Shaded              bool
		Marks               []mark
	}
	peers := []string{ttydSSH, ttydLocal, zellijWeb, noClient}
	var legend []mark
	for shape, name := range peers {
		legend = append(legend, mark{Name: name, Shape: shape, X: 22 + 130*shape})
	}
	var lines []line
	for i, r := range results {
		cell := func(name string) string {
			if r.samples[name] == nil {
				return "–"
			}
			return r.format(r.figure(name))
		}
		l := line{Title: r.title, Ours: cell(owlMux), Theirs: cell(ttydSSH), Y: plotTop + rowHeight*i, Shaded: i%2 == 0}
		for shape, name := range peers {
			if ratio, bound, ok := r.ratio(name); ok {
				l.Marks = append(l.Marks, mark{name, shape, plotX(ratio), bound || ratio < leastRatio || ratio > mostRatio})
			}
		}
		lines = append(lines, l)
	}
	var svg strings.Builder
	err := template.Must(template.New("plot").Funcs(template.FuncMap{"x": plotX}).Parse(plotTemplate)).Execute(&svg, map[string]any{
		"Legend": legend, "Lines": lines, "Ticks": []float64{0.2, 0.5, 2, 5, 10, 20, 50, 100, 200}, "Height": plotTop + rowHeight*len(lines) - rowHeight/2,
	})
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o755)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(svg.String()), 0o644)
}
