package main

import (
	"fmt"
	"math"
	"strings"
)

// The chart has its own light panel, since an image cannot tell which theme its page has.
const (
	chartWidth, chartHeight = 760, 440
	plotLeft, plotRight     = 78, 520
	plotTop, plotBottom     = 78, 378
	lowestTick, highestTick = 100, 100_000
)

// chart draws tokens against catalog size as SVG, with both axes logarithmic.
func chart(all []comparison) string {
	first, last := all[0], all[len(all)-1]
	scale := func(v, low, high, from, to float64) float64 {
		return from + (to-from)*math.Log(v/low)/math.Log(high/low)
	}
	x := func(c comparison) float64 {
		return scale(float64(c.catalog.Len()), float64(first.catalog.Len()), float64(last.catalog.Len()), plotLeft+12, plotRight)
	}
	y := func(tokens float64) float64 { return scale(tokens, lowestTick, highestTick, plotBottom, plotTop) }

	var b strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	line(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %[1]d %[2]d" width="%[1]d" height="%[2]d" role="img" `+
		`font-family="Helvetica, Arial, sans-serif" font-size="14" fill="#424a53">`, chartWidth, chartHeight)
	line(`<title>Tokens in a run against catalog size: sending everything grows with the catalog, and discovery stays flat.</title>`)
	line(`<rect x="0.5" y="0.5" width="%d" height="%d" rx="8" fill="#ffffff" stroke="#d0d7de"/>`, chartWidth-1, chartHeight-1)
	line(`<text x="24" y="32" font-size="18" font-weight="bold" fill="#1f2328">Tokens to answer one prompt</text>`)
	line(`<text x="24" y="53">Simulated: real adapters, a scripted model, o200k tokens. Both axes are logarithmic.</text>`)
	for tick := lowestTick; tick <= highestTick; tick *= 10 {
		at := y(float64(tick))
		line(`<path d="M%d %.1fH%d" stroke="#e1e4e8"/>`, plotLeft, at, plotRight)
		line(`<text x="%d" y="%.1f" text-anchor="end">%s</text>`, plotLeft-8, at+5, number(tick))
	}
	for _, c := range all {
		line(`<text x="%.1f" y="%d" text-anchor="middle">%s</text>`, x(c), plotBottom+22, number(c.catalog.Len()))
	}
	line(`<text x="%d" y="%d" text-anchor="middle">Tools in the catalog</text>`, (plotLeft+plotRight)/2, plotBottom+46)

	labelY := 0.0
	for _, series := range []struct {
		arm
		label, colour, dashes string
	}{
		{everything, "Send everything", "#b93d00", "none"},
		{recipe, "Article's recipe, rebuilt", "#656d76", "6 4"},
		{defaults, "toolcrib", "#0b5cad", "none"},
		{preload, "toolcrib with preload", "#00785a", "2 3"},
	} {
		var points []string
		for _, c := range all {
			at := y(c.arms[series.name].mean())
			points = append(points, fmt.Sprintf("%.1f,%.1f", x(c), at))
			line(`<circle cx="%.1f" cy="%.1f" r="3.5" fill="%s"/>`, x(c), at, series.colour)
		}
		line(`<polyline points="%s" fill="none" stroke="%s" stroke-width="2.5" stroke-dasharray="%s"/>`, strings.Join(points, " "), series.colour, series.dashes)
		end := last.arms[series.name].mean()
		labelY = max(y(end)+5, labelY+17)
		line(`<text x="%d" y="%.1f" font-weight="bold" fill="%s">%s: %s</text>`, plotRight+12, labelY, series.colour, series.label, number(end))
	}
	line(`</svg>`)
	return b.String()
}
