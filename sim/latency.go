package sim

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/ttlsim/ttlsim/engine"
)

// A Latency is the distribution of the time from deadline to deletion, to three digits.
type Latency struct {
	Reclaimed, Waiting int64
	P50, P90, P99, Max Percentile
	// Curve is the share reclaimed within each time. It stops short of 1 if some are still waiting.
	Curve []LatencyPoint
}

// A Percentile of a Latency. One that falls among those still waiting is only a lower bound.
type Percentile struct {
	Seconds  float64
	MoreThan bool
}

// A LatencyPoint is one step of a Latency's curve.
type LatencyPoint struct{ Seconds, Share float64 }

// Lapsed returns how many keys or members passed their deadline.
func (l Latency) Lapsed() int64 { return l.Reclaimed + l.Waiting }

// MarshalJSON gives null for a percentile that is not known, and its lower bound beside it.
func (l Latency) MarshalJSON() ([]byte, error) {
	split := func(p Percentile) (value, bound *float64) {
		switch {
		case l.Lapsed() == 0:
			return nil, nil
		case p.MoreThan:
			return nil, &p.Seconds
		}
		return &p.Seconds, nil
	}
	var out struct {
		P50       *float64 `json:"p50"`
		P50Bound  *float64 `json:"p50_lower_bound,omitempty"`
		P90       *float64 `json:"p90"`
		P90Bound  *float64 `json:"p90_lower_bound,omitempty"`
		P99       *float64 `json:"p99"`
		P99Bound  *float64 `json:"p99_lower_bound,omitempty"`
		Max       *float64 `json:"max"`
		MaxBound  *float64 `json:"max_lower_bound,omitempty"`
		Reclaimed int64    `json:"reclaimed"`
		Waiting   int64    `json:"waiting"`
	}
	out.P50, out.P50Bound = split(l.P50)
	out.P90, out.P90Bound = split(l.P90)
	out.P99, out.P99Bound = split(l.P99)
	out.Max, out.MaxBound = split(l.Max)
	out.Reclaimed, out.Waiting = l.Reclaimed, l.Waiting
	return json.Marshal(out)
}

// A histogram counts waits in milliseconds. It takes no memory until it is used.
type histogram struct{ counts *hdrhistogram.Histogram }

func (h *histogram) record(wait engine.Millis, n int64, longest time.Duration) {
	if h.counts == nil {
		h.counts = hdrhistogram.New(1, max(2, longest.Milliseconds()), 3)
	}
	// The only errors are for values out of range.
	_ = h.counts.RecordValues(min(max(int64(wait), 0), h.counts.HighestTrackableValue()), n)
}

// waits is those that ended and those that had not when the run did.
type waits struct{ ended, waiting histogram }

// A waitCounts is many runs' waits, by their length in milliseconds.
type waitCounts map[int64]waitCount

type waitCount struct{ ended, waiting int64 }

func (all waitCounts) add(w waits) {
	for i, h := range [...]histogram{w.ended, w.waiting} {
		if h.counts == nil {
			continue
		}
		for _, bar := range h.counts.Distribution() {
			if bar.Count > 0 {
				all.count((bar.From+bar.To)/2, [...]waitCount{{ended: bar.Count}, {waiting: bar.Count}}[i])
			}
		}
	}
}

func (all waitCounts) count(millis int64, n waitCount) {
	all[millis] = waitCount{all[millis].ended + n.ended, all[millis].waiting + n.waiting}
}

// latencyOf works out percentiles in which those still waiting count. The share reclaimed within a
// time is the Kaplan-Meier estimate: a key that has waited ten seconds so far says something about
// the first ten seconds and nothing about later ones.
func latencyOf(parts ...waitCounts) Latency {
	var l Latency
	all := waitCounts{}
	var lengths []int64
	for _, part := range parts {
		for millis, n := range part {
			if _, seen := all[millis]; !seen {
				lengths = append(lengths, millis)
			}
			all.count(millis, n)
			l.Reclaimed += n.ended
			l.Waiting += n.waiting
		}
	}
	slices.Sort(lengths)

	const slack = 1e-9
	total := float64(l.Lapsed())
	reclaimedShare := float64(l.Reclaimed) / total
	shares, out := []float64{0.5, 0.9, 0.99, 1}, []*Percentile{&l.P50, &l.P90, &l.P99, &l.Max}
	var found [4]bool
	left, unreclaimed := total, 1.0
	for _, millis := range lengths {
		n, seconds := all[millis], float64(millis)/1000
		unreclaimed *= 1 - float64(n.ended)/left
		left -= float64(n.ended + n.waiting)
		l.Curve = append(l.Curve, LatencyPoint{seconds, min(1-unreclaimed, reclaimedShare)})
		for i, share := range shares {
			moreThan, reached := reclaimedShare < share, 1-unreclaimed
			if moreThan {
				reached = 1 - left/total
			}
			if !found[i] && (left == 0 || share < 1 && reached >= share-slack) {
				found[i], *out[i] = true, Percentile{seconds, moreThan}
			}
		}
	}
	return l
}
