package model

import (
	"math"
	"time"
)

func (p *Pace) readDaily(e entry, timeOfDay time.Duration) {
	e.read(readers{
		"swing": func(e entry) { p.DailySwing = e.share(0, 1) },
		"peak":  func(e entry) { p.DailyPeak = e.timeOfDay() - timeOfDay },
	}, "swing", "peak")
}

func (p *Pace) readGrowth(e entry) {
	by, every := 0.0, Day
	e.read(readers{
		"by":    func(e entry) { by = e.share(-0.99, 100) },
		"every": func(e entry) { every = e.duration(time.Minute, MaxDuration) },
	}, "by", "every")
	p.Growth = math.Log1p(by) * float64(Day) / float64(every)
}

func (p *Pace) readBursts(e entry) {
	for _, item := range e.list(maxEntries) {
		var b Burst
		item.read(readers{
			"at":     func(e entry) { b.At = e.instant(0) },
			"for":    func(e entry) { b.Length = e.instant(time.Millisecond) },
			"every":  func(e entry) { b.Every = e.instant(time.Second) },
			"factor": func(e entry) { b.Factor = e.number(1e6) },
		}, "at", "for", "factor")
		if b.Every > 0 && b.Every <= b.Length {
			item.failField("every", `this must be longer than "for"`)
		}
		p.Bursts = append(p.Bursts, b)
	}
}
